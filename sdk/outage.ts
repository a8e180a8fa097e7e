import { BusError } from "./errors.js";
import type { Refusal } from "./refusal.js";

/** A team that only watches would rather not wait long for a bus that is down. */
export const OUTAGE_TIMEOUT_MS = 2000;

/** Tells whether the bus gave no answer at all. A wrong key, a wrong address and a bus that says "slow down" are answers. */
export function isOutage(refusal: Refusal): boolean {
  const error = refusal.status === "error" ? refusal.error : undefined;
  return error instanceof BusError && (error.code === "unreachable" || error.code === "unavailable");
}

export const RUNS_UNGATED = "The bus is down, so this call runs UNGATED, as this client was told to allow.";
