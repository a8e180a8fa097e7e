import { stringify } from "csv-stringify/sync";
import { Refusal } from "../../schemas/errors.js";
import { Figures, type Grouping, type Summary } from "../../schemas/routes/analytics.js";
import { visibleLine } from "../../schemas/visible.js";

type Cell = string | number | null | undefined;

const NESTED = ["decision_seconds", "amounts", "spot_checks", "standing", "watched"];
const PLAIN = Object.keys(Figures.shape).filter((name) => !NESTED.includes(name)) as (keyof Figures)[];

function cellsOf(figures: Figures, currencies: readonly (string | null)[]): [string, Cell][] {
  const { decision_seconds, amounts, spot_checks: spot, standing, watched } = figures;
  const money = currencies.flatMap((currency) =>
    (["escalated", "stopped", "narrowed"] as const).map((name): [string, Cell] => [
      `amount_${name}_${visibleLine(currency ?? "none")}`,
      amounts.find((amount) => amount.currency === currency)?.[name] ?? 0,
    ]),
  );
  return [
    ...PLAIN.map((name): [string, Cell] => [name, figures[name] as Cell]),
    ...Object.entries({
      decision_seconds_median: decision_seconds.median,
      decision_seconds_p95: decision_seconds.p95,
      spot_checks_requested: spot.requested,
      spot_checks_marked: spot.marked,
      spot_checks_wrong: spot.wrong,
      spot_error_rate: spot.error_rate,
      spot_error_low: spot.interval?.low,
      spot_error_high: spot.interval?.high,
      standing_covered: standing.covered,
      standing_saved_rate: standing.saved_rate,
      watched_calls: watched.calls,
      watched_permitted: watched.permitted,
      watched_escalated: watched.escalated,
      watched_denied: watched.denied,
    }),
    ...money,
  ];
}

/** Gathers the items of all a summary's pages. Later pages reuse the first one's bounds, which may have been relative. */
export async function fullSummary<Failure extends Refusal>(
  page: (more: { after?: string; since?: string; until?: string }) => Promise<Summary | Failure>,
): Promise<Summary | Failure> {
  const full = await page({});
  if (full instanceof Refusal) return full;
  while (full.next) {
    const more = await page({ after: full.next, since: full.since ?? undefined, until: full.until ?? undefined });
    if (more instanceof Refusal) return more;
    full.items?.push(...(more.items ?? []));
    full.next = more.next;
  }
  return full;
}

/** Writes a row for each item, or one for the totals. A null becomes an empty cell. Every row ends with `about`. */
export function summaryCsv(
  summary: Summary,
  by: Grouping | undefined,
  about: Record<string, string | null> = {},
): string {
  const currencies = summary.amounts.map(({ currency }) => currency);
  const header = [by ?? "key", ...cellsOf(summary, currencies).map(([name]) => name), ...Object.keys(about)];
  const rows = (summary.items ?? [{ ...summary, key: "all" }]).map((item) => [
    item.key && visibleLine(item.key),
    ...cellsOf(item, currencies).map(([, cell]) => cell),
    ...Object.values(about).map((text) => text && visibleLine(text)),
  ]);
  // Quotes keep a spreadsheet that splits at semicolons from finding a formula inside a cell.
  return stringify([header, ...rows], { escape_formulas: true, quoted_match: /[;\s]/ });
}
