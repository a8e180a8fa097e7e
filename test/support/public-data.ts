import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Recorded tool calls from public benchmarks. They are not ours to ship; docs/replay.md says where they come from. */
export const PUBLIC_DATA = process.env.ESCBUS_PUBLIC_DATA ?? join(import.meta.dirname, "../../../shared/data");

/** The path of one file of public data, or a skip of the calling test, with the reason. */
export function publicFile(context, name) {
  const path = join(PUBLIC_DATA, name);
  if (!existsSync(path)) context.skip(`needs the public data file ${name}; set ESCBUS_PUBLIC_DATA`);
  return path;
}

export function publicRows(context, name) {
  const lines = readFileSync(publicFile(context, name), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
