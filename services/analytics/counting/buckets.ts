export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Each size divides the next, and all buckets are aligned to the Unix epoch. */
export const BUCKET_SIZES_MS = [MINUTE_MS, HOUR_MS, DAY_MS, 16 * DAY_MS];

/** A range includes `fromMs` and excludes `toMs`. */
export interface Range {
  fromMs: number;
  toMs: number;
}

/** This covers every RFC 3339 time, and its ends are bucket boundaries in every size. */
export const ALL_TIME: Range = { fromMs: -4_000_000 * DAY_MS, toMs: 4_000_000 * DAY_MS };

export function floorTo(ms: number, bucketSizeMs: number): number {
  return Math.floor(ms / bucketSizeMs) * bucketSizeMs;
}

/** Splits a range into the fewest whole buckets of at most `coarsestMs`, and the parts of a minute left at its ends. */
export function splitIntoBuckets(
  range: Range,
  coarsestMs: number,
): { spans: (Range & { bucketSizeMs: number })[]; edges: Range[] } {
  const spans = [];
  let rest = [range];
  for (const bucketSizeMs of BUCKET_SIZES_MS.filter((each) => each <= coarsestMs).reverse()) {
    const left: Range[] = [];
    for (const part of rest) {
      const [fromMs, toMs] = [Math.ceil(part.fromMs / bucketSizeMs) * bucketSizeMs, floorTo(part.toMs, bucketSizeMs)];
      if (fromMs < toMs) {
        spans.push({ bucketSizeMs, fromMs, toMs });
        left.push({ fromMs: part.fromMs, toMs: fromMs }, { fromMs: toMs, toMs: part.toMs });
      } else left.push(part);
    }
    rest = left.filter(({ fromMs, toMs }) => fromMs < toMs);
  }
  return { spans, edges: rest };
}
