import type { Figures } from "../../../schemas/routes/analytics.js";
import { Ending } from "../../../schemas/state.js";
import type { Dimension } from "../counting/delta.js";
import type { Sums } from "../counting/sums.js";
import { WATCHED } from "../counting/watched.js";

export const VERDICTS = ["permitted", "denied", "escalated"];

const Z_95 = 1.959964;

function rate(numerator: number, denominator: number): number | null {
  return denominator === 0 ? null : numerator / denominator;
}

export function verdictFigures(
  sums: Sums,
): Pick<Figures, "proposals" | "permitted" | "denied" | "escalated" | "escalation_rate"> {
  const proposals = sums.count(...VERDICTS);
  const escalated = sums.count("escalated");
  const [permitted, denied] = [sums.count("permitted"), sums.count("denied")];
  return { proposals, permitted, denied, escalated, escalation_rate: rate(escalated, proposals) };
}

/** A run has one agent and one level, but no one tool or clause. */
export function countsRuns(dimension: Dimension): boolean {
  return dimension === "all" || dimension === "agent" || dimension === "level";
}

export function figuresOf(sums: Sums, dimension: Dimension): Figures {
  const count = (...measures: string[]): number => sums.count(...measures);
  const verdicts = verdictFigures(sums);
  // An outcome's event names its agent and no other facet.
  const hasOutcomes = dimension === "all" || dimension === "agent";
  const hasRuns = countsRuns(dimension);
  return {
    ...verdicts,
    denial_rate: rate(verdicts.denied, verdicts.proposals),
    pending: verdicts.escalated - count(...Ending.options),
    ...(Object.fromEntries(Ending.options.map((ending) => [ending, count(ending)])) as Record<Ending, number>),
    approved_unchanged_rate: rate(count("approved"), count("approved", "narrowed", "rejected")),
    runs: hasRuns ? count("runs") : null,
    runs_escalated: hasRuns ? count("runs_escalated") : null,
    worker_steps: hasRuns ? count("worker_steps") : null,
    cloud_requests: count("cloud_requests"),
    decision_seconds: decisionSeconds(sums),
    waiting_seconds: count("waiting_ms") / 1000,
    amounts: amountsOf(sums),
    claims: count("claims"),
    claims_corrected: count("claims_corrected"),
    signals_resolved: count("signals_resolved"),
    repeats_denied: count("repeats_denied"),
    repeats_escalated: count("repeats_escalated"),
    confirmations: hasOutcomes ? count("confirmations") : null,
    outcomes_unknown: hasOutcomes ? count("outcomes_unknown") : null,
    outcomes_unresolved: hasOutcomes ? count("outcomes_unknown") - count("outcomes_settled") : null,
    spot_checks: spotChecksOf(sums),
    standing: { covered: count("covered"), saved_rate: rate(count("covered"), count("covered", "escalated")) },
    watched: {
      calls: count(...WATCHED),
      permitted: count("watched_permitted"),
      escalated: count("watched_escalated"),
      denied: count("watched_denied"),
    },
  };
}

/** The quantiles are taken by nearest rank. */
function decisionSeconds(sums: Sums): Figures["decision_seconds"] {
  let total = 0;
  const ranks = sums
    .members("decided_in")
    .map(Number)
    .sort((a, b) => a - b)
    .map((seconds) => {
      total += sums.count(`decided_in:${seconds}`);
      return { seconds, upTo: total };
    });
  const at = (percent: number): number | null =>
    ranks.find(({ upTo }) => upTo * 100 >= total * percent)?.seconds ?? null;
  return { median: at(50), p95: at(95) };
}

function amountsOf(sums: Sums): Figures["amounts"] {
  return sums
    .members("escalated")
    .sort()
    .map((currency) => ({
      currency: currency || null,
      escalated: sums.exact(`escalated:${currency}`).toFixed(),
      stopped: sums.exact(`stopped:${currency}`).toFixed(),
      narrowed: sums.exact(`narrowed:${currency}`).toFixed(),
    }));
}

function spotChecksOf(sums: Sums): Figures["spot_checks"] {
  const [marked, wrong] = [sums.count("spot_right", "spot_wrong"), sums.count("spot_wrong")];
  const interval = marked === 0 ? null : wilsonInterval(wrong, marked);
  return { requested: sums.count("spot_checks"), marked, wrong, error_rate: rate(wrong, marked), interval };
}

/** Unlike the normal interval, it is not empty when a small sample has no error. */
function wilsonInterval(hits: number, trials: number): { low: number; high: number } {
  const centre = hits + Z_95 ** 2 / 2;
  const spread = Z_95 * Math.sqrt((hits * (trials - hits)) / trials + Z_95 ** 2 / 4);
  const scale = trials + Z_95 ** 2;
  return { low: hits === 0 ? 0 : (centre - spread) / scale, high: hits === trials ? 1 : (centre + spread) / scale };
}
