import { Refusal } from "../../schemas/errors.js";
import { describeIssues } from "../../schemas/issues.js";
import { type Grouping, type Selection, SummaryQuery } from "../../schemas/routes/analytics.js";

export const DASHBOARD = "/dashboard";
export const CSV_PATH = `${DASHBOARD}/summary.csv`;

/** With no `since`, the page shows a week, so all time has a name of its own. */
export const EVER = "ever";
const DEFAULT_SINCE = "7d";

/** The page's query is the summary's, except that its form sends a filter as `facet` and `key`, and sends empty fields. */
export function readQuery(query: URLSearchParams): SummaryQuery | Refusal {
  const { facet, key, since, ...rest } = Object.fromEntries([...query].filter(([, value]) => value !== ""));
  const given = {
    ...rest,
    ...(facet && key && { [facet]: key }),
    since: since === EVER ? undefined : (since ?? (rest.until ? undefined : DEFAULT_SINCE)),
  };
  const result = SummaryQuery.safeParse(given);
  return result.success ? result.data : new Refusal("invalid_request", describeIssues(result.error, "The filter"));
}

export function addressOf(selection: Selection & { by?: Grouping }, path = DASHBOARD): string {
  const fields = Object.entries({ ...selection, since: selection.since ?? EVER });
  return `${path}?${new URLSearchParams(fields.filter(([, value]) => value !== undefined))}`;
}
