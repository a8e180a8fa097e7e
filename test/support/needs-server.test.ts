import { join } from "node:path";
import { expect, it } from "vitest";
import quick from "../quick.config.js";
import { needsServer } from "./needs-server.js";

it.each([
  ["sdk/claim-ledger.test.ts", false, "imports only the product"],
  ["claude-code/fails-closed.test.ts", false, "only runs the command"],
  ["sdk/kafka.test.ts", true, "asks for a server itself"],
  ["sdk/ladder.test.ts", true, "starts a bus through two other files"],
])("%s needs a server: %s, since it %s", (file, expected) => {
  expect(needsServer(join(import.meta.dirname, "..", file))).toBe(expected);
  expect(quick.test.include.includes(`test/${file}`)).toBe(!expected);
});
