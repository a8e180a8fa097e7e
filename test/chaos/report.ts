import { median } from "simple-statistics";
import { groupBy } from "./group-by.js";
import { LAWS, type Violation } from "./laws.js";
import { KINDS } from "./plan.js";
import type { Result } from "./run.js";
import { coveredCalls } from "./standing-law.js";

const SEVERAL = "several at once";
const EXAMPLES = 3;

export const seconds = (ms: number): string => (Number.isFinite(ms) ? `${(ms / 1000).toFixed(1)} s` : "not recovered");
const table = (head: string[], rows: unknown[][]): string =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

export function violationLines(violations: readonly Violation[]): string[] {
  return [...groupBy(violations, ({ law }) => law)].flatMap(([law, all]) => [
    `Broken ${all.length} times: ${/\d/.test(law) ? `law ${law}. ` : ""}${LAWS[law]}`,
    ...all.slice(0, EXAMPLES).map(({ detail }) => `  ${detail}`),
  ]);
}

/** The tables of docs/faults.md. */
export function tables(
  { history: { traces, steps, audit, stops = [] }, violations, recoveries }: Result,
  seeds: number,
): string {
  const votes = traces.flatMap((trace) => trace.votes);
  const totals = {
    Seeds: seeds,
    Faults: recoveries.flatMap(({ step }) => step).length,
    Proposals: traces.length,
    Escalations: traces.filter(({ observations }) => observations[0]?.outcome === "escalate").length,
    Votes: votes.length,
    "Tries to redeem": traces.flatMap(({ redemptions }) => redemptions).length,
    "Covered calls": coveredCalls(traces).length,
    Stops: stops.length,
    "Worker steps": steps.length,
    "Audit events": audit.length,
    Violations: violations.length,
  };
  const byKind = groupBy(recoveries, ({ step }) => (step.length > 1 ? SEVERAL : step[0]?.kind));
  const rows = [...Object.keys(KINDS), SEVERAL].flatMap((kind) => {
    const times = byKind.get(kind as typeof SEVERAL)?.flatMap(({ ms }) => ms ?? []);
    return times?.length ? [[kind, times.length, seconds(median(times)), seconds(Math.max(...times))]] : [];
  });
  return [
    table(Object.keys(totals), [Object.values(totals).map((count) => count.toLocaleString("en"))]),
    ...(rows.length > 0 ? [table(["Fault", "Times", "Median recovery", "Longest"], rows)] : []),
  ].join("\n\n");
}
