import type { Queryable } from "../../../platform/db/database.js";
import { Refusal } from "../../../schemas/errors.js";
import { Duration, durationMs } from "../../../schemas/primitives.js";
import { Facet, type Selection } from "../../../schemas/routes/analytics.js";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS, type Range } from "../counting/buckets.js";
import type { Sums } from "../counting/sums.js";
import { prunedBeforeMs } from "../retention.js";
import { readSums } from "../rollups.js";

/** A scope is a selection whose times and filter have been resolved. */
export interface Scope {
  range: Range;
  dimension: Facet | "all";
  keys: [string];
  period: { since: string | null; until: string | null };
}

/** This says which end of the period is at fault, so that a form can show it there. */
export class BoundRefusal extends Refusal {
  constructor(
    readonly bound: "since" | "until",
    detail: string,
  ) {
    super("invalid_request", detail);
  }
}

export async function resolveScope(db: Queryable, selection: Selection, now: Date): Promise<Scope | Refusal> {
  const filters = Facet.options.filter((facet) => selection[facet] !== undefined);
  if (filters.length > 1) {
    return new Refusal("invalid_request", `Figures are kept for one filter at a time: choose ${filters.join(" or ")}.`);
  }
  const hourlyBeforeMs = (selection.since ?? selection.until) ? await prunedBeforeMs(db) : 0;
  const [fromMs, toMs] = (["since", "until"] as const).map((name) =>
    boundMs(name, selection[name], now, hourlyBeforeMs),
  );
  if (fromMs instanceof Refusal) return fromMs;
  if (toMs instanceof Refusal) return toMs;
  const range = { fromMs: fromMs ?? ALL_TIME.fromMs, toMs: toMs ?? ALL_TIME.toMs };
  if (range.fromMs > range.toMs) return new BoundRefusal("until", '"since" is later than "until": swap them.');
  const [filter] = filters;
  return {
    range,
    dimension: filter ?? "all",
    keys: [(filter && selection[filter]) ?? ""],
    period: { since: timeOf(fromMs), until: timeOf(toMs) },
  };
}

function timeOf(ms: number | undefined): string | null {
  return ms === undefined ? null : new Date(ms).toISOString();
}

/** Rounds a time down to a bucket boundary, so that the rollups can answer without the journal. */
export function floorToBucket(ms: number, hourlyBeforeMs: number): number {
  return floorTo(ms, ms < hourlyBeforeMs ? HOUR_MS : MINUTE_MS);
}

function boundMs(
  name: BoundRefusal["bound"],
  text: string | undefined,
  now: Date,
  hourlyBeforeMs: number,
): number | undefined | Refusal {
  if (text === undefined) return undefined;
  if (Duration.safeParse(text).success) return floorToBucket(now.getTime() - durationMs(text), hourlyBeforeMs);
  const ms = Date.parse(text);
  if (ms >= hourlyBeforeMs || ms % HOUR_MS === 0) return ms;
  return new BoundRefusal(
    name,
    `Figures from before ${timeOf(hourlyBeforeMs)} are past their retention and are kept by the hour: set "${name}" to a whole hour, such as ${timeOf(floorTo(ms, HOUR_MS))}.`,
  );
}

export async function readTotals(db: Queryable, scope: Scope): Promise<Sums> {
  return (await readSums(db, { ...scope, measures: "all" })).of(scope.keys[0]);
}
