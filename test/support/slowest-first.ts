import { BaseSequencer, type TestSpecification } from "vitest/node";
import { needsServer } from "./needs-server.js";

/** The files under these paths start whole clusters or many processes. */
const SLOW = /\/test\/(chaos|claude-code|cli|crashes|deploy|kafka|loop|operations|http\/schemathesis)/;

function rank({ moduleId }: TestSpecification): number {
  return (SLOW.test(moduleId) ? 0 : 2) + (needsServer(moduleId) ? 0 : 1);
}

/** A slow file that starts last leaves the other workers idle, and in a fresh clone vitest has no timings to sort by. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const ranks = new Map(files.map((file) => [file, rank(file)]));
    return (await super.sort(files)).sort((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
  }
}
