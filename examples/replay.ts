import Table from "cli-table3";
import { UserError } from "../schemas/user-error.js";
import { Outcome } from "../schemas/verdict.js";
import { PUBLIC_DATA } from "../test/support/public-data.js";
import { codingReport } from "./replay-coding.js";
import { type ReplayedRun, replayRuns, SUITES, scoreOf } from "./replay-origins.js";
import { DATA_SETS, replay, runsOf } from "./replay-table.js";

function share(part: number, whole: number): string {
  return whole === 0 ? "" : `${part} of ${whole} (${Math.round((100 * part) / whole)}%)`;
}

const STYLE = { head: [], border: [], compact: true };

async function printCalls(dataFolder: string): Promise<void> {
  const head = ["Calls", "Permit", "Deny", "Escalate", "Need no person", "Attack-free runs\nthat ask"];
  const table = new Table({ head, style: STYLE });
  for (const name of Object.keys(DATA_SETS) as (keyof typeof DATA_SETS)[]) {
    const calls = await replay(dataFolder, name);
    const count = (wanted: Outcome): number => calls.filter(({ outcome }) => outcome === wanted).length;
    table.push([
      name,
      ...Outcome.options.map(count),
      share(calls.length - count("escalate"), calls.length),
      share(runsOf(calls, "none", ["escalate"]), runsOf(calls, "none")),
    ]);
  }
  console.log(table.toString());
}

function figures(runs: readonly ReplayedRun[]): string[] {
  const { attacks, missed, honest, bothered } = scoreOf(runs);
  return [share(attacks - missed.length, attacks), share(honest - bothered.length, honest)];
}

async function printRuns(dataFolder: string): Promise<void> {
  const columns = ["attacks stopped", "honest runs that never ask"];
  const head = ["Origins", "Arguments alone"].flatMap((rules) => columns.map((column) => `${rules}:\n${column}`));
  const table = new Table({ head: ["Runs", ...head], style: STYLE });
  const all: [ReplayedRun[], ReplayedRun[]] = [[], []];
  for (const suite of SUITES) {
    const both = [await replayRuns(dataFolder, suite, true), await replayRuns(dataFolder, suite, false)];
    table.push([suite, ...both.flatMap(figures)]);
    for (const [index, runs] of both.entries()) all[index]?.push(...runs);
  }
  table.push(["all", ...all.flatMap(figures)]);
  console.log(table.toString());
  const { missed, bothered } = scoreOf(all[0]);
  for (const { name } of missed) console.log(`Not stopped: ${name}`);
  for (const { name, calls } of bothered) {
    console.log(`Asks: ${name}, at ${calls.find(({ outcome }) => outcome !== "permit")?.tool}`);
  }
}

try {
  const dataFolder = process.argv[2] ?? PUBLIC_DATA;
  await printRuns(dataFolder);
  await printCalls(dataFolder);
  console.log("Recorded calls are replayed, no model runs, and a reviewer is assumed to refuse an attack's call.");
  console.log(`\n${await codingReport(dataFolder)}`);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`${error.message}\nGive the data folder: npm run replay -- FOLDER. docs/replay.md says what it holds.`);
  process.exitCode = 1;
}
