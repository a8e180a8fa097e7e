import type { Queryable } from "../../../platform/db/database.js";
import type { Overview } from "../../../schemas/routes/analytics.js";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../counting/buckets.js";
import { prunedBeforeMs } from "../retention.js";
import { readSums } from "../rollups.js";
import { countsRuns, VERDICTS, verdictFigures } from "./figures.js";
import type { Scope } from "./scope.js";

const STEPS_MS = { day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS };
const MAX_POINTS = 400;
const MEASURES = [...VERDICTS, "worker_steps", "cloud_requests"];

/** The timeline runs from the period's first activity to its end, in the finest step that keeps the points few. */
export async function timelineOf(
  db: Queryable,
  scope: Scope,
  now: Date,
  step: keyof typeof STEPS_MS = "day",
): Promise<Overview["timeline"]> {
  const stepMs = STEPS_MS[step];
  const sums = await readSums(db, { ...scope, stepMs, measures: MEASURES });
  if (sums.size === 0) return { step, cut: false, points: [] };
  const starts = [...sums.keys()].map(Number).sort((a, b) => a - b);
  const [firstMs = 0, latestMs = 0] = [starts[0], starts.at(-1)];
  const lastMs = Math.max(latestMs, floorTo(Math.min(now.getTime(), scope.range.toMs - 1), stepMs));
  const count = (lastMs - firstMs) / stepMs + 1;

  if (step === "day" && count <= 4) return timelineOf(db, scope, now, "hour");
  if (step === "hour" && count <= 2 && firstMs >= (await prunedBeforeMs(db)))
    return timelineOf(db, scope, now, "minute");
  const points = Array.from({ length: Math.min(count, MAX_POINTS) }, (_, back) => {
    const ms = lastMs - back * stepMs;
    const point = sums.of(String(ms));
    return {
      key: new Date(ms).toISOString(),
      ...verdictFigures(point),
      worker_steps: countsRuns(scope.dimension) ? point.count("worker_steps") : null,
      cloud_requests: point.count("cloud_requests"),
    };
  });
  return { step, cut: count > MAX_POINTS, points: points.reverse() };
}
