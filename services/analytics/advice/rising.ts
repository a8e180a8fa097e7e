import { errorFunction } from "simple-statistics";
import type { Queryable } from "../../../platform/db/database.js";
import type { Fleet } from "../../../schemas/routes/analytics.js";
import { ALL_TIME, type Range } from "../counting/buckets.js";
import type { Dimension } from "../counting/delta.js";
import type { SumsByKey } from "../counting/sums.js";
import { VERDICTS } from "../figures/figures.js";
import { floorToBucket } from "../figures/scope.js";
import { prunedBeforeMs } from "../retention.js";
import { readSums } from "../rollups.js";

type Rise = Fleet["rising"][number];

const COMPARED = ["all", "agent", "tool", "model", "level"] as const;
const RATES = [
  ["escalation_rate", "escalated"],
  ["denial_rate", "denied"],
] as const;

/** This is the chance of reporting any rise when nothing has changed. It is divided among the comparisons. */
const FALSE_ALARM_CHANCE = 0.01;
const MIN_EXPECTED = 5;
const MAX_NAMED = 5;

/** Runs the one-sided test of two proportions with Yates's correction, unless the sample is too small for it. */
function pValueOf({ before, now }: Rise): number | undefined {
  const pooled = (before.count + now.count) / (before.proposals + now.proposals);
  if (!(Math.min(before.proposals, now.proposals) * Math.min(pooled, 1 - pooled) >= MIN_EXPECTED)) return undefined;
  const weight = 1 / before.proposals + 1 / now.proposals;
  const rise = now.count / now.proposals - before.count / before.proposals - weight / 2;
  return (1 - errorFunction(rise / Math.sqrt(2 * pooled * (1 - pooled) * weight))) / 2;
}

export function significantRises(comparisons: readonly Rise[]): Rise[] {
  const tested = comparisons.flatMap((rise) => {
    const pValue = pValueOf(rise);
    return pValue === undefined ? [] : [{ rise, pValue }];
  });
  return tested
    .filter(({ pValue }) => pValue < FALSE_ALARM_CHANCE / tested.length)
    .sort((a, b) => a.pValue - b.pValue)
    .slice(0, MAX_NAMED)
    .map(({ rise }) => rise);
}

/** Compares a period, whose verdicts are given, with the period of the same length before it. */
export async function risingRates(
  db: Queryable,
  { fromMs, toMs }: Range,
  verdicts: ReadonlyMap<Dimension, SumsByKey>,
  now: Date,
): Promise<Rise[]> {
  const lengthMs = Math.min(toMs, now.getTime()) - fromMs;
  if (fromMs === ALL_TIME.fromMs || lengthMs <= 0) return [];
  const range = { fromMs: floorToBucket(fromMs - lengthMs, await prunedBeforeMs(db)), toMs: fromMs };
  const comparisons: Rise[] = [];
  for (const dimension of COMPARED) {
    for (const [key, before] of await readSums(db, { range, dimension, measures: VERDICTS })) {
      const current = verdicts.get(dimension)?.get(key);
      // "No model" or "no level" is nothing to look into, and is often the whole fleet again.
      if (!current || (key === "" && dimension !== "all")) continue;
      for (const [rate, measure] of RATES) {
        comparisons.push({
          rate,
          facet: dimension === "all" ? null : dimension,
          key: key || null,
          before: { count: before.count(measure), proposals: before.count(...VERDICTS) },
          now: { count: current.count(measure), proposals: current.count(...VERDICTS) },
        });
      }
    }
  }
  return significantRises(comparisons);
}
