import type { JSX } from "preact";
import { AgentFacet, type Facet, Grouping, type Overview } from "../../schemas/routes/analytics.js";
import { period } from "../../services/analytics/wording/numbers.js";
import { keyName } from "../../services/analytics/wording/tables.js";
import { addressOf, CSV_PATH, facetOf } from "./address.js";
import { FilterForm } from "./filter-form.js";
import type { Filter } from "./query.js";

const PERIODS = [
  ["1 hour", "1h"],
  ["24 hours", "24h"],
  ["7 days", "7d"],
  ["30 days", "30d"],
  ["All", undefined],
] as const;

function groupingsFor(facet: Facet | undefined): Grouping[] {
  return facet ? [...(facet === "agent" ? AgentFacet.options : []), "hour", "day"] : Grouping.options;
}

export function Filters({ filter, overview, now }: { filter: Filter; overview: Overview; now: Date }): JSX.Element {
  const { selection } = filter;
  const facet = facetOf(selection);
  // A time ago moves on while the page stays open, so the export names the times that the page's figures cover.
  const since = overview.since ?? undefined;
  const hasBegun = since === undefined || new Date(since) <= now;
  const shown = { ...selection, since, until: overview.until ?? (hasBegun ? now.toISOString() : undefined) };
  return (
    <div class="page-head">
      <div class="stack tight">
        <h1>Dashboard</h1>
        <p class="muted">
          {period(overview)}
          {facet && (
            <>
              , only the {facet} <strong>{keyName(selection[facet] ?? null)}</strong>.{" "}
              <a href={addressOf({ since: selection.since, until: selection.until })}>Show the whole fleet</a>
            </>
          )}
        </p>
      </div>
      <div class="row tools">
        <nav class="periods" aria-label="Period">
          {PERIODS.map(([name, since]) => (
            <a
              href={addressOf({ ...selection, since, until: undefined })}
              aria-current={selection.since === since && !selection.until ? "true" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <details name="tool">
          <summary class="button">Filter</summary>
          <FilterForm {...filter} class="menu" />
        </details>
        <details name="tool">
          <summary class="button">Export CSV</summary>
          <ul class="menu">
            {groupingsFor(facet).map((by) => (
              <li>
                <a href={addressOf({ ...shown, by }, CSV_PATH)}>By {by}</a>
              </li>
            ))}
          </ul>
        </details>
      </div>
    </div>
  );
}
