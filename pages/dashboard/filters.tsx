import type { JSX } from "preact";
import { Facet, Grouping, type Overview, type Selection } from "../../schemas/routes/analytics.js";
import { period } from "../../services/analytics/wording/numbers.js";
import { keyName } from "../../services/analytics/wording/tables.js";
import { addressOf, CSV_PATH, DASHBOARD, EVER } from "./address.js";

const PERIODS = [
  ["1 hour", "1h"],
  ["24 hours", "24h"],
  ["7 days", "7d"],
  ["30 days", "30d"],
  ["All", undefined],
] as const;

function FilterForm({ selection, facet }: { selection: Selection; facet?: Facet }): JSX.Element {
  return (
    <form class="menu" action={DASHBOARD}>
      <label class="field">
        <span>Since</span>
        <input name="since" value={selection.since ?? EVER} placeholder="7d or 2030-01-01" />
      </label>
      <label class="field">
        <span>Until</span>
        <input name="until" value={selection.until} placeholder="now" />
      </label>
      <label class="field">
        <span>Only this</span>
        <select name="facet">
          {Facet.options.map((each) => (
            <option selected={each === facet}>{each}</option>
          ))}
        </select>
      </label>
      <label class="field">
        <span>Named</span>
        <input name="key" value={facet && selection[facet]} placeholder="any" />
      </label>
      <button type="submit" class="primary">
        Apply
      </button>
    </form>
  );
}

export function Filters({ selection, overview }: { selection: Selection; overview: Overview }): JSX.Element {
  const facet = Facet.options.find((each) => selection[each] !== undefined);
  const groupings = Grouping.options.filter((by) => !facet || by === "hour" || by === "day");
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
          <FilterForm selection={selection} facet={facet} />
        </details>
        <details name="tool">
          <summary class="button">Export CSV</summary>
          <ul class="menu">
            {groupings.map((by) => (
              <li>
                <a href={addressOf({ ...selection, by }, CSV_PATH)}>By {by}</a>
              </li>
            ))}
          </ul>
        </details>
      </div>
    </div>
  );
}
