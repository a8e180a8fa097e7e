import CliTable from "cli-table3";
import {
  AgentFacet,
  type Grouping,
  type Overview,
  type RunView,
  type Summary,
} from "../../../schemas/routes/analytics.js";
import { visibleLine } from "../../../schemas/visible.js";
import { draftClaim, draftYaml, warnings } from "../../../services/analytics/wording/advice.js";
import { duration, formatCount, NO_VALUE, percent, period } from "../../../services/analytics/wording/numbers.js";
import * as words from "../../../services/analytics/wording/tables.js";
import * as watching from "../../../services/analytics/wording/watching.js";

const NOTHING = "No proposals in this period. Try --since 30d or --all.";

const LINES = ["top", "bottom", "left", "right", "mid"].flatMap((side) => [
  side,
  ...["mid", "left", "right"].map((corner) => `${side}-${corner}`),
]);
const PLAIN = {
  chars: { ...Object.fromEntries(LINES.map((line) => [line, ""])), middle: "" },
  style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
};

/** The first `named` columns are text, and the rest are figures. A table with no rows is left out. */
function tableText({ title, head, rows }: words.Table, named = 1): string {
  const colAligns = (rows[0] ?? []).map((_, column) => (column < named ? "left" : "right"));
  const table = new CliTable({ ...PLAIN, head: head ?? [], colAligns });
  table.push(...rows);
  return rows.length > 0 ? `${title}\n${table.toString().replace(/ +$/gm, "")}` : "";
}

function headlinesText(title: string, headlines: readonly words.Headline[]): string {
  return tableText({ title, rows: headlines.map(({ name, value, detail }) => [name, value, detail]) }, 3);
}

function calibrationText({ calibration }: Overview): string {
  const { sample, brier } = calibration;
  if (brier === null) return "";
  const score = `Brier score ${brier.toFixed(3)} on a sample of ${formatCount(sample)}.`;
  return `${tableText(words.binsTable(calibration))}\n  ${score}\n  ${words.NOT_A_RANDOM_SAMPLE}`;
}

function watchedText(overview: Overview): string[] {
  const headlines = headlinesText(watching.WATCHING_TITLE, watching.watchingHeadlines(overview));
  return [
    `${headlines}\n  ${period(overview)}. ${watching.NOT_APPROVALS}`,
    tableText(watching.watchedClausesTable(overview.watching)),
    tableText(watching.watchedAgentsTable(overview.watching)),
  ];
}

export function overviewText(overview: Overview): string {
  const [hasReal, hasWatched] = [overview.timeline.points.length > 0, overview.totals.watched.calls > 0];
  return [
    watching.watchingNotices(overview.watching).join("\n"),
    ...(hasWatched ? watchedText(overview) : []),
    hasReal && enforcedText(overview),
    !hasReal && !hasWatched && `${period(overview)}\n  ${NOTHING}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function enforcedText(overview: Overview): string {
  const { totals, fleet, agent } = overview;
  const apart = [
    { name: "Worker steps", value: formatCount(totals.worker_steps), detail: "no person is involved" },
    { name: "Cloud requests", value: formatCount(totals.cloud_requests), detail: "proposals to use a cloud model" },
  ];
  const alerts = warnings(overview).map((text) => `\n  ${text}`);
  return [
    headlinesText(period(overview), [...words.headlines(totals), ...apart]),
    alerts.length > 0 && `Worth a look${alerts.join("")}`,
    ...(agent ? AgentFacet.options.map((facet) => tableText(words.leadersTable(facet, agent.leaders[facet]))) : []),
    agent?.ungrouped && words.ungroupedNote(agent.ungrouped),
    tableText(words.endingsTable(totals)),
    tableText(words.reviewValueTable(totals)),
    headlinesText("Misses and false alarms", words.missesAndFalseAlarms(totals)),
    calibrationText(overview),
    ...(fleet
      ? [words.calibrationsTable, words.clausesTable, words.reviewersTable].map((of) => tableText(of(fleet)))
      : []),
    ...(fleet?.drafts ?? []).map((draft) => `A draft for you to judge\n  ${draftClaim(draft)}\n\n${draftYaml(draft)}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function groupedText(summary: Summary, by: Grouping): string {
  const [hasCovered, hasWatched] = [summary.standing.covered > 0, summary.watched.calls > 0];
  const table = tableText({
    title: period(summary),
    head: [
      by,
      "proposals",
      "denied",
      "escalated",
      "rate",
      "approved",
      "narrowed",
      "rejected",
      "median",
      "steps",
      "cloud",
      ...(hasCovered ? ["covered"] : []),
      ...(hasWatched ? ["watched", "would ask", "would deny"] : []),
    ],
    rows: (summary.items ?? []).map((item) => [
      words.keyName(item.key),
      ...[item.proposals, item.denied, item.escalated].map(formatCount),
      percent(item.escalation_rate),
      ...[item.approved, item.narrowed, item.rejected].map(formatCount),
      duration(item.decision_seconds.median),
      ...[item.worker_steps, item.cloud_requests].map(formatCount),
      ...(hasCovered ? [item.standing.covered] : []).map(formatCount),
      ...(hasWatched ? [item.watched.calls, item.watched.escalated, item.watched.denied] : []).map(formatCount),
    ]),
  });
  const text = table || `${period(summary)}\n  Nothing to group by ${by} in this period.`;
  return summary.ungrouped ? `${text}\n  ${words.ungroupedNote(summary.ungrouped)}` : text;
}

export function runText({ agent, run, level, escalated, units }: RunView): string {
  const title = visibleLine(
    `${agent} / ${run}: level ${level ?? "unknown"}, ${escalated ? "a person" : "nobody"} was asked.`,
  );
  const rows = units.map(({ unit, worker, routing_tier, steps }) => [
    ...[unit, routing_tier ?? NO_VALUE, worker ?? "(unfinished)"].map(visibleLine),
    formatCount(steps),
  ]);
  return tableText({ title, head: ["Unit", "Routing tier", "Winning worker", "Steps"], rows }, 3) || title;
}
