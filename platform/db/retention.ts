import { durationMs } from "../../schemas/primitives.js";

export const RETENTION_INTERVAL_MS = 60_000;

/** One statement removes at most this many rows, so that catching up on a long backlog never holds locks for long. */
export const RETENTION_BATCH = 2000;

/** Bodies from before this time are removed. */
export function retentionCutoff(retention: string, now: Date): Date {
  return retention === "forever" ? new Date(0) : new Date(Math.max(0, now.getTime() - durationMs(retention)));
}
