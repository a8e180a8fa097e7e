import { columns } from "../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import { BUCKET_SIZES_MS, floorTo, MINUTE_MS, type Range, SECOND_MS, splitIntoBuckets } from "./counting/buckets.js";
import { allSeries } from "./counting/by-agent.js";
import { type Dimension, type MetricDelta, type Series, splitSeries } from "./counting/delta.js";
import { SumsByKey } from "./counting/sums.js";

function isDetail(measure: string): boolean {
  return measure.includes(":");
}

function entryOf<Value>(map: Map<number, Value>, key: number, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** This holds what a batch added to each series, for each minute. */
export type AddedSums = Map<number, SumsByKey<Series>>;

export function saveDeltas(tx: Transaction, deltas: readonly MetricDelta[]): AddedSums {
  if (deltas.length === 0) return new Map();
  const seconds = new Map<number, MetricDelta[]>();
  for (const { atMs, accounts, measures } of deltas) {
    entryOf(seconds, floorTo(atMs, SECOND_MS), () => []).push({ atMs, accounts, measures });
  }
  tx.write("insert into analytics.journal select *, true from unnest($1::int8[], $2::text[])", [
    [...seconds.keys()],
    [...seconds.values()].map((each) => JSON.stringify(each)),
  ]);
  return addToRollups(tx, deltas, allSeries);
}

/** Adds each delta to the series that `seriesFor` gives for it. */
export function addToRollups(
  tx: Transaction,
  deltas: readonly MetricDelta[],
  seriesFor: (accounts: readonly Series[]) => Series[],
): AddedSums {
  const minutes: AddedSums = new Map();
  for (const { atMs, accounts, measures } of deltas) {
    const minute = entryOf(minutes, floorTo(atMs, MINUTE_MS), () => new SumsByKey<Series>());
    const values = Object.entries(measures);
    for (const series of seriesFor(accounts)) minute.of(series).addAll(values);
  }
  const rows = [...minutes].flatMap(([minuteMs, accounts]) =>
    [...accounts].flatMap(([series, sums]) => {
      const [dimension, key] = splitSeries(series);
      return sums.nonZero().map(([measure, sum]) => {
        return { dimension, detail: isDetail(measure), minuteMs, key, measure, value: sum.toFixed() };
      });
    }),
  );
  tx.write(
    `insert into analytics.rollups as known
     select dimension, grain_ms, detail, minute_ms - (minute_ms % grain_ms + grain_ms) % grain_ms, key, measure, sum(value)
     from unnest($1::text[], $2::boolean[], $3::int8[], $4::text[], $5::text[], $6::numeric[])
       as news (dimension, detail, minute_ms, key, measure, value), unnest($7::int8[]) as grain_ms
     group by 1, 2, 3, 4, 5, 6
     on conflict (dimension, grain_ms, detail, bucket_ms, key, measure) do update set value = known.value + excluded.value`,
    [...columns(rows, "dimension", "detail", "minuteMs", "key", "measure", "value"), BUCKET_SIZES_MS],
  );
  return minutes;
}

export interface SumsQuery {
  range: Range;
  dimension: Dimension;
  /** The default is every key. */
  keys?: string[];
  /** Only the keys that start with this are read. */
  keyPrefix?: string;
  /** The default is every measure that is not one of a family. */
  measures?: string[] | "all";
  /** If this is set, the result is keyed by the start of each step of this length, in milliseconds. */
  stepMs?: number;
}

/** Reads exact sums over a range. The cost depends on the range's length and the number of keys, not on the traffic. */
export async function readSums(db: Queryable, query: SumsQuery): Promise<SumsByKey> {
  const { range, dimension, keys, keyPrefix = "", measures, stepMs } = query;
  const { spans, edges } = splitIntoBuckets(range, stepMs ?? Number.POSITIVE_INFINITY);
  const parts = spans.flatMap((span) =>
    (measures === "all" ? [false, true] : [false]).map((detail) => ({ ...span, detail })),
  );
  // "offset 0" keeps the subquery whole, so that each span is one range of the index whatever the statistics say.
  const rows = await db.query<{ key: string; measure: string; value: string }>(
    `select coalesce((bucket_ms - (bucket_ms % $8::int8 + $8) % $8)::text, key) as key, measure, sum(value) as value
     from unnest($1::int8[], $2::boolean[], $3::int8[], $4::int8[]) as span (grain_ms, detail, from_ms, to_ms),
     lateral (
       select bucket_ms, key, measure, value from analytics.rollups
       where dimension = $5 and grain_ms = span.grain_ms and detail = span.detail
         and bucket_ms >= from_ms and bucket_ms < to_ms
         and ($6::text[] is null or key = any($6)) and ($7::text[] is null or measure = any($7))
         and starts_with(key, $9::text)
       offset 0
     ) as found
     group by 1, 2 having sum(value) <> 0`,
    [
      ...columns(parts, "bucketSizeMs", "detail", "fromMs", "toMs"),
      ...[dimension, keys ?? null, Array.isArray(measures) ? measures : null, stepMs ?? null, keyPrefix],
    ],
  );
  const sums = new SumsByKey();
  for (const { key, measure, value } of rows) sums.of(key).add(measure, value);
  for (const edge of edges) await addEdge(db, { ...query, range: edge }, sums);
  for (const [key, each] of sums) if (each.nonZero().length === 0) sums.delete(key);
  return sums;
}

async function addEdge(db: Queryable, query: SumsQuery, sums: SumsByKey): Promise<void> {
  const { range, measures: wanted, keyPrefix = "", stepMs } = query;
  const keys = query.keys && new Set(query.keys);
  const isWanted = ([name]: [string, unknown]): boolean =>
    wanted === "all" || (wanted?.includes(name) ?? !isDetail(name));
  const rows = await db.query<{ deltas: string }>(
    "select postings as deltas from analytics.journal where second_ms >= $1 and second_ms < $2",
    [floorTo(range.fromMs, SECOND_MS), range.toMs],
  );
  for (const row of rows) {
    for (const { atMs, accounts, measures } of JSON.parse(row.deltas) as MetricDelta[]) {
      if (atMs < range.fromMs || atMs >= range.toMs) continue;
      for (const [dimension, key] of allSeries(accounts).map(splitSeries)) {
        if (dimension !== query.dimension || keys?.has(key) === false || !key.startsWith(keyPrefix)) continue;
        sums.of(stepMs ? String(floorTo(atMs, stepMs)) : key).addAll(Object.entries(measures).filter(isWanted));
      }
    }
  }
}
