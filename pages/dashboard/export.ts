import type { Queryable } from "../../platform/db/database.js";
import { Refusal } from "../../schemas/errors.js";
import { SummaryQuery } from "../../schemas/routes/analytics.js";
import { fullSummary, summaryCsv } from "../../services/analytics/csv.js";
import { summarize } from "../../services/analytics/figures/summary.js";
import type { PageResponse } from "../server/pages.js";
import { facetOf } from "./address.js";
import type { Filter } from "./query.js";

const MAX_NAME_LENGTH = 40;

/** Gives 2030-01-31T0900Z, since a file's name can't hold a colon. */
function timeInName(time: string): string {
  return `${time.slice(0, 16).replace(":", "")}Z`;
}

/** The file says what it covers, in its name and on every row. */
export async function exportCsv(db: Queryable, { selection, by }: Filter, now: Date): Promise<PageResponse> {
  const query = SummaryQuery.parse({ ...selection, by });
  const summary = await fullSummary<Refusal>((more) => summarize(db, { ...query, ...more }, now));
  if (summary instanceof Refusal) return summary;
  const { since, until } = summary;
  const facet = facetOf(selection);
  const key = (facet && selection[facet]) ?? "";
  const name = [
    by ? `escbus-by-${by}` : "escbus-totals",
    facet && `${facet}-${key.replace(/[^\w.-]+/g, "-").slice(0, MAX_NAME_LENGTH)}`,
    since ? `from-${timeInName(since)}` : "all-time",
    until && `to-${timeInName(until)}`,
  ];
  const csv = summaryCsv(summary, by, { since, until, filter: facet ? `${facet}=${key}` : null });
  // Without the byte order mark, Excel reads UTF-8 as a local code page.
  return {
    download: `\ufeff${csv}`,
    contentType: "text/csv; charset=utf-8",
    filename: `${name.filter(Boolean).join("_")}.csv`,
  };
}
