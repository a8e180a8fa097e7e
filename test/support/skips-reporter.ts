import type { Reporter, TestModule } from "vitest/node";

/** Ends a run by naming each test that skipped itself, with its reason. Vitest's own summary only counts them. */
export default class SkipsReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    for (const module of modules) {
      for (const test of module.children.allTests("skipped")) {
        const result = test.result();
        if (result.state !== "skipped" || !result.note) continue;
        console.log(`Skipped: ${module.relativeModuleId} > ${test.fullName} (${result.note})`);
      }
    }
  }
}
