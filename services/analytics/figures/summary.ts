import type { Queryable } from "../../../platform/db/database.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Facet, Summary, SummaryQuery } from "../../../schemas/routes/analytics.js";
import { DAY_MS, HOUR_MS } from "../counting/buckets.js";
import type { Sums, SumsByKey } from "../counting/sums.js";
import { WATCHED } from "../counting/watched.js";
import { readSums } from "../rollups.js";
import { figuresOf, VERDICTS } from "./figures.js";
import { type GroupReader, groupReader, ungroupedCount } from "./grouping.js";
import { readTotals, resolveScope, type Scope } from "./scope.js";

/** Every key that has any figure has one of these measures, so reading them finds all the keys. */
const ACTIVITY_MEASURES = [
  ...VERDICTS,
  ...WATCHED,
  "runs",
  "worker_steps",
  "signals_resolved",
  "confirmations",
  "outcomes_unknown",
];

type Items = Pick<Summary, "items" | "next">;

export async function summarize(db: Queryable, query: SummaryQuery, now: Date): Promise<Summary | Refusal> {
  const scope = await resolveScope(db, query, now);
  if (scope instanceof Refusal) return scope;
  const { by } = query;
  const sums = await readTotals(db, scope);
  const totals = { ...scope.period, ...figuresOf(sums, scope.dimension) };
  if (!by) return totals;
  if (by === "hour" || by === "day")
    return { ...totals, ...(await byTime(db, scope, by === "day" ? DAY_MS : HOUR_MS, query)) };
  const read = groupReader(db, scope, by);
  if (!read) {
    return new Refusal(
      "invalid_request",
      `With a filter, "by" can be hour or day, and with "agent" also clause, tool or trigger: remove "${scope.dimension}" or "by".`,
    );
  }
  const ungrouped = scope.dimension === "agent" ? await ungroupedCount(db, scope, sums) : undefined;
  return { ...totals, ...(await byFacet(read, by, query)), ungrouped };
}

function pageOf<Key>(keys: Key[], { after, limit }: SummaryQuery): { page: Key[]; next: string | null } {
  const end = Number(after ?? 0) + limit;
  return { page: keys.slice(end - limit, end), next: end < keys.length ? String(end) : null };
}

/** Sorts by the sum of these measures, greatest first, and then by key. */
export function ranked(sums: SumsByKey, ...measures: string[]): [string, Sums][] {
  return [...sums]
    .map((entry) => ({ entry, size: entry[1].count(...measures) }))
    .sort((a, b) => b.size - a.size || (a.entry[0] < b.entry[0] ? -1 : 1))
    .map(({ entry }) => entry);
}

async function byFacet(read: GroupReader, dimension: Facet, query: SummaryQuery): Promise<Items> {
  const found = await read({ measures: ACTIVITY_MEASURES });
  const { page, next } = pageOf(
    ranked(found, ...VERDICTS, ...WATCHED).map(([key]) => key),
    query,
  );
  const sums = await read({ keys: page, measures: "all" });
  return { items: page.map((key) => ({ key: key || null, ...figuresOf(sums.of(key), dimension) })), next };
}

async function byTime(db: Queryable, scope: Scope, stepMs: number, query: SummaryQuery): Promise<Items> {
  const found = await readSums(db, { ...scope, stepMs, measures: ACTIVITY_MEASURES });
  const { page, next } = pageOf(
    [...found.keys()].map(Number).sort((a, b) => a - b),
    query,
  );
  if (page.length === 0) return { items: [], next };
  const range = {
    fromMs: Math.max(scope.range.fromMs, Math.min(...page)),
    toMs: Math.min(scope.range.toMs, Math.max(...page) + stepMs),
  };
  const sums = await readSums(db, { ...scope, range, stepMs, measures: "all" });
  const items = page.map((ms) => ({
    key: new Date(ms).toISOString(),
    ...figuresOf(sums.of(String(ms)), scope.dimension),
  }));
  return { items, next };
}
