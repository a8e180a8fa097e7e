import { watchNotice } from "../../../policy/watch.js";
import type { Overview, Watching } from "../../../schemas/routes/analytics.js";
import { formatCount, percent } from "./numbers.js";
import { type Headline, keyName, type Table } from "./tables.js";

export const WATCHING_TITLE = "What enforcing would have cost";
export const NOT_APPROVALS =
  "These calls went on with nobody asked. They are no approvals, and are in no other figure.";

const COST_HEAD = ["Questions a day", "Questions", "Denials"];

export function watchingNotices({ mandates }: Watching): string[] {
  return mandates.map(({ mandate, enforced }) => watchNotice(mandate, enforced));
}

function perDay(questions: number | null): string {
  return questions !== null && questions > 0 && questions < 0.1 ? "<0.1" : formatCount(questions);
}

export function watchingHeadlines({ totals, watching: { days, questions_a_day } }: Overview): Headline[] {
  const { calls, permitted, escalated, denied } = totals.watched;
  return [
    { name: "Watched calls", value: formatCount(calls), detail: `${formatCount(permitted)} would have been permitted` },
    {
      name: "Questions a day",
      value: perDay(questions_a_day),
      detail: `${formatCount(escalated)} in ${days} ${days === 1 ? "day" : "days"}, ${percent(escalated / calls)} of the calls`,
    },
    { name: "Denials", value: formatCount(denied), detail: `${percent(denied / calls)} of the calls` },
  ];
}

function costCells({ questions_a_day, escalated, denied }: Omit<Watching["agents"][number], "agent">): string[] {
  return [perDay(questions_a_day), formatCount(escalated), formatCount(denied)];
}

export function watchedAgentsTable({ agents }: Watching): Table {
  return {
    title: "If enforced, by agent",
    head: ["Agent", ...COST_HEAD],
    rows: agents.map((row) => [keyName(row.agent), ...costCells(row)]),
  };
}

function clauseName({ mandate, clause, reason }: Watching["clauses"][number]): string {
  const why = reason === null || reason === "clause_matched" ? [] : [`(${reason.replaceAll("_", " ")})`];
  return [keyName(mandate), "/", ...(clause === null ? [] : [keyName(clause)]), ...why].join(" ");
}

export function watchedClausesTable({ clauses }: Watching): Table {
  return {
    title: "If enforced, by clause",
    head: ["Clause", ...COST_HEAD],
    rows: clauses.map((row) => [clauseName(row), ...costCells(row)]),
  };
}
