import { Facet, type Grouping, type Selection } from "../../schemas/routes/analytics.js";

export const DASHBOARD = "/dashboard";
export const CSV_PATH = `${DASHBOARD}/summary.csv`;

/** With no `since`, the page shows a week, so all time has a name of its own. */
export const EVER = "ever";

/** The inbox and History can be filtered by these. */
const LISTED_BY: readonly Facet[] = ["agent", "tool", "clause"];

export function facetOf(selection: Selection): Facet | undefined {
  return Facet.options.find((each) => selection[each] !== undefined);
}

export function addressOf(selection: Selection & { by?: Grouping }, path = DASHBOARD): string {
  const fields = Object.entries({ ...selection, since: selection.since ?? EVER });
  return `${path}?${new URLSearchParams(fields.filter(([, value]) => value !== undefined))}`;
}

/** Returns the address of the escalations behind a figure, unless that list lacks one of its filters. */
export function escalationsAddress(selection: Selection, list: "/" | "/history" = "/history"): string | undefined {
  const filters = Facet.options.filter((facet) => selection[facet] !== undefined);
  if (!filters.every((facet) => LISTED_BY.includes(facet))) return undefined;
  const query = new URLSearchParams(filters.map((facet) => [facet, selection[facet] ?? ""]));
  return query.size > 0 ? `${list}?${query}` : list;
}
