import { appendFileSync } from "node:fs";
import type { ProposedCall } from "./authorize.js";
import { exactJson } from "./exact-json.js";

const announced = new Set<string>();

/** Adds a row that `escbus check` reads. The file is private, since nothing here knows which arguments are secret. */
export function record(file: string, call: ProposedCall): void {
  if (!announced.has(file)) {
    announced.add(file);
    console.error(`escalation-bus: NOTHING IS GATED. Every call runs, and is recorded in ${file}.`);
  }
  // One synchronous write, so that rows of parallel calls never interleave.
  appendFileSync(file, `${exactJson(call)}\n`, { mode: 0o600 });
}
