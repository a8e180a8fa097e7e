import { existsSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const TESTS = join(import.meta.dirname, "..") + sep;
const SERVERS = join(import.meta.dirname, "servers") + sep;
/** This file only finds free ports and waits for processes. */
const PROCESS_TOOLS = join(SERVERS, "process.ts");

/**
 * Whether a test file imports anything from test/support/servers/, itself or through other files under test/. Tests
 * get every database, broker and browser from there, so no list of quick files has to be kept.
 */
export function needsServer(testFile: string): boolean {
  const files = new Set([testFile]);
  for (const file of files) {
    if (file.startsWith(SERVERS) && file !== PROCESS_TOOLS) return true;
    for (const [, name] of readFileSync(file, "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+)\.js"/g)) {
      const imported = join(dirname(file), `${name}.ts`);
      if (imported.startsWith(TESTS) && existsSync(imported)) files.add(imported);
    }
  }
  return false;
}
