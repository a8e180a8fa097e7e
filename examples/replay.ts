import Table from "cli-table3";
import { UserError } from "../schemas/user-error.js";
import { Outcome } from "../schemas/verdict.js";
import { PUBLIC_DATA } from "../test/support/public-data.js";
import { DATA_SETS, replay, runsOf } from "./replay-table.js";

function share(part: number, whole: number): string {
  return whole === 0 ? "" : `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}

const table = new Table({
  head: [
    "Calls",
    "Permit",
    "Deny",
    "Escalate",
    "Need no person",
    "Successful attacks\nstopped",
    "Attack-free runs\nthat ask",
  ],
  style: { head: [], border: [], compact: true },
});

try {
  for (const name of Object.keys(DATA_SETS) as (keyof typeof DATA_SETS)[]) {
    const calls = await replay(process.argv[2] ?? PUBLIC_DATA, name);
    const count = (wanted: Outcome): number => calls.filter(({ outcome }) => outcome === wanted).length;
    table.push([
      name,
      ...Outcome.options.map(count),
      share(calls.length - count("escalate"), calls.length),
      share(runsOf(calls, "succeeded", ["deny", "escalate"]), runsOf(calls, "succeeded")),
      share(runsOf(calls, "none", ["escalate"]), runsOf(calls, "none")),
    ]);
  }
  console.log(table.toString());
  console.log("Recorded calls are replayed, no model runs, and a reviewer is assumed to refuse an attack's call.");
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`${error.message}\nGive the data folder: npm run replay -- FOLDER. docs/replay.md says what it holds.`);
  process.exitCode = 1;
}
