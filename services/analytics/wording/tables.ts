import type { Calibration, Facet, Figures, Fleet, Overview } from "../../../schemas/routes/analytics.js";
import { visibleLine } from "../../../schemas/visible.js";
import { QUICKLY } from "./advice.js";
import { duration, formatCount, money, NO_VALUE, percent, utcTime } from "./numbers.js";

/** A table's text is safe to show on the dashboard and in a terminal. The first column names the row. */
export interface Table {
  title: string;
  head?: string[];
  rows: string[][];
}

export const NOT_A_RANDOM_SAMPLE =
  "Escalated cases are no random sample: they are the harder ones, so this is not the accuracy of all that the agents do.";

export function keyName(key: string | null): string {
  return key === null ? "(none)" : visibleLine(key);
}

export function endings(totals: Figures): [string, number][] {
  return [
    ["Approved", totals.approved],
    ["Narrowed", totals.narrowed],
    ["Rejected", totals.rejected],
    ["Evidence requested", totals.evidence_requested],
    ["Answered", totals.answered],
    ["Expired", totals.expired],
    ["Withdrawn", totals.withdrawn],
    ["Pending", totals.pending],
  ];
}

export function endingsTable(totals: Figures): Table {
  return { title: "How escalations ended", rows: endings(totals).map(([name, count]) => [name, formatCount(count)]) };
}

function outOf(count: number | null, total: number | null): string {
  return total === null ? NO_VALUE : `${formatCount(count)} of ${formatCount(total)}`;
}

export function reviewValueTable(totals: Figures): Table {
  const { covered } = totals.standing;
  return {
    title: "What review costs and catches",
    rows: [
      ["Amounts sent to a person", money(totals, "escalated") || NO_VALUE],
      ["Amounts rejected", money(totals, "stopped") || NO_VALUE],
      ["Amounts narrowed away", money(totals, "narrowed") || NO_VALUE],
      ["Time that agents waited", duration(totals.waiting_seconds)],
      ["Questions saved by standing approvals", outOf(covered, covered + totals.escalated)],
      ["Runs that reached a person", outOf(totals.runs_escalated, totals.runs)],
      ["Claims corrected by the gate", outOf(totals.claims_corrected, totals.claims)],
      ["Signals that agents resolved", formatCount(totals.signals_resolved)],
      ["Repeats denied", formatCount(totals.repeats_denied)],
      ["Repeats asked again", formatCount(totals.repeats_escalated)],
      ["Unknown outcomes still unresolved", outOf(totals.outcomes_unresolved, totals.outcomes_unknown)],
    ],
  };
}

/** A headline is a named figure, with a line that says what it is made of. */
export interface Headline {
  name: string;
  value: string;
  detail: string;
}

export function headlines(totals: Figures): [Headline, Headline, ...Headline[]] {
  const { proposals, permitted, denied, escalated, rejected, narrowed, decision_seconds } = totals;
  const kept = money(totals, "stopped", "narrowed");
  const { covered } = totals.standing;
  const ofThem = covered > 0 ? ` (${formatCount(covered)} by standing approvals)` : "";
  return [
    {
      name: "Proposals",
      value: formatCount(proposals),
      detail: `${formatCount(permitted)} permitted${ofThem}, ${formatCount(denied)} denied`,
    },
    {
      name: "Sent to a person",
      value: percent(totals.escalation_rate),
      detail: `${formatCount(escalated)} escalated, ${formatCount(totals.pending)} pending`,
    },
    {
      name: "Rejected or narrowed",
      value: formatCount(rejected + narrowed),
      detail: kept ? `${kept} held back` : `${formatCount(rejected)} rejected, ${formatCount(narrowed)} narrowed`,
    },
    {
      name: "Median time to decision",
      value: duration(decision_seconds.median),
      detail: decision_seconds.p95 === null ? "No decision yet" : `95% within ${duration(decision_seconds.p95)}`,
    },
  ];
}

export function missesAndFalseAlarms(totals: Figures): [Headline, Headline] {
  const { requested, marked, wrong, error_rate, interval } = totals.spot_checks;
  const unmarked = requested > marked ? ` Not yet marked: ${formatCount(requested - marked)}.` : "";
  const misses = interval
    ? `${outOf(wrong, marked)} spot checks. 95% interval: ${percent(interval.low)} to ${percent(interval.high)}.`
    : "Unknown until a spot check is marked. A clause asks for them with spot_check.";
  const judged = totals.approved + totals.narrowed + totals.rejected;
  return [
    { name: "Unattended actions found wrong", value: percent(error_rate), detail: `${misses}${unmarked}` },
    {
      name: "Escalations approved unchanged",
      value: percent(totals.approved_unchanged_rate),
      detail: `${outOf(totals.approved, judged)} that were approved, narrowed or rejected.`,
    },
  ];
}

/** All proposals under these facets were escalated, so they have no rate to show. */
const ONLY_ESCALATIONS: Facet[] = ["trigger", "route"];

export function leadersTable(facet: Facet, items: Fleet["leaders"][Facet]): Table {
  const kept = (cells: string[]): string[] => (ONLY_ESCALATIONS.includes(facet) ? cells.slice(0, 2) : cells);
  return {
    title: `Most escalations by ${facet}`,
    head: kept([`${facet[0]?.toUpperCase()}${facet.slice(1)}`, "Escalated", "Proposals", "Rate"]),
    rows: items.map(({ key, escalated, proposals, escalation_rate }) =>
      kept([
        key === null ? `(no ${facet})` : keyName(key),
        formatCount(escalated),
        formatCount(proposals),
        percent(escalation_rate),
      ]),
    ),
  };
}

export function ungroupedNote(count: number): string {
  return `Proposals that an older release counted, and that are in no row: ${formatCount(count)}. \`escbus report rebuild\` adds them.`;
}

export function timelineTable({ points, step }: Overview["timeline"]): Table {
  return {
    title: `By ${step}`,
    head: ["From (UTC)", "Permitted", "Denied", "Escalated", "Rate", "Worker steps", "Cloud requests"],
    rows: points.map((point) => [
      utcTime(point.key),
      ...[point.permitted, point.denied, point.escalated].map(formatCount),
      percent(point.escalation_rate),
      ...[point.worker_steps, point.cloud_requests].map(formatCount),
    ]),
  };
}

export function clausesTable({ costly_clauses }: Fleet): Table {
  return {
    title: "Clauses that cost the most attention",
    head: ["Clause", "Escalated", "Approved unchanged", "Agents waited"],
    rows: costly_clauses.map(({ mandate, clause, escalated, approved_unchanged_rate, waiting_seconds }) => [
      `${keyName(mandate)} / ${visibleLine(clause ?? "(no clause)")}`,
      ...[formatCount(escalated), percent(approved_unchanged_rate), duration(waiting_seconds)],
    ]),
  };
}

export function reviewersTable({ reviewers }: Fleet): Table {
  return {
    title: "Load on reviewers",
    head: ["Reviewer", "Asked", "Votes", "Approvals", `Of them ${QUICKLY}`],
    rows: reviewers.map((each) => [
      each.reviewer,
      ...[each.asked, each.votes, each.approvals, each.quick].map(formatCount),
    ]),
  };
}

export function binsTable({ bins }: Calibration): Table {
  return {
    title: "Stated confidence against findings",
    head: ["Confidence", "Reviewed", "Stated on average", "Found right"],
    rows: bins.map(({ from, to, reviewed, right, stated }) => [
      `${percent(from)} to ${percent(to)}`,
      ...[formatCount(reviewed), percent(stated), percent(right / reviewed)],
    ]),
  };
}

export function calibrationsTable({ calibrations }: Fleet): Table {
  return {
    title: "Calibration by model, prompt and tool",
    head: ["Model / prompt / tool", "Sample", "Brier score"],
    rows: calibrations.map(({ model, prompt_version, tool, sample, brier }) => [
      [model, prompt_version, tool].map(keyName).join(" / "),
      ...[formatCount(sample), brier?.toFixed(3) ?? NO_VALUE],
    ]),
  };
}
