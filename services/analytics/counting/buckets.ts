export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Each divides the next, and all begin at the Unix epoch. */
export const GRAINS_MS = [MINUTE_MS, HOUR_MS, DAY_MS, 16 * DAY_MS];

/** From `fromMs`, and before `toMs`. */
export interface Range {
  fromMs: number;
  toMs: number;
}

/** Wider than any RFC 3339 time, and whole in every grain. */
export const ALL_TIME: Range = { fromMs: -4_000_000 * DAY_MS, toMs: 4_000_000 * DAY_MS };

export function floorTo(ms: number, grainMs: number): number {
  return Math.floor(ms / grainMs) * grainMs;
}

/** A range as the fewest whole buckets no longer than `coarsestMs`, and the parts of a minute left at its ends. */
export function cover(range: Range, coarsestMs: number): { spans: (Range & { grainMs: number })[]; edges: Range[] } {
  const spans = [];
  let rest = [range];
  for (const grainMs of GRAINS_MS.filter((each) => each <= coarsestMs).reverse()) {
    const left: Range[] = [];
    for (const part of rest) {
      const [fromMs, toMs] = [Math.ceil(part.fromMs / grainMs) * grainMs, floorTo(part.toMs, grainMs)];
      if (fromMs < toMs) {
        spans.push({ grainMs, fromMs, toMs });
        left.push({ fromMs: part.fromMs, toMs: fromMs }, { fromMs: toMs, toMs: part.toMs });
      } else left.push(part);
    }
    rest = left.filter(({ fromMs, toMs }) => fromMs < toMs);
  }
  return { spans, edges: rest };
}
