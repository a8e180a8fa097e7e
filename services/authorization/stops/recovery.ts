import { writeOutbox } from "../../../platform/bus/outbox.js";
import type { Transaction } from "../../../platform/db/database.js";
import { liveStops, saveStop } from "../../../platform/stops/store.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import { eventOf, newStop } from "./stops.js";

/** After a restore, takes back the stops that were set or lifted since the backup. */
export function recoverStops(tx: Transaction, events: readonly BusEvent[]): void {
  for (const { name, data } of events) if (name === "stop-set" || name === "stop-lifted") saveStop(tx, data);
}

/** `escbus stop` needs a running bus, which would already be answering agents. */
export function stopAllAtRestore(tx: Transaction, now: Date): void {
  const stop = newStop({ agents: "*", reason: "The bus was restored from a backup." }, "service:authorization", now);
  saveStop(tx, stop);
  writeOutbox(tx, "authorization", [eventOf(stop)], now);
}

/** Tells the operator which stops are on, and which ones the restore can't know of. */
export async function stopNotes(tx: Transaction, lost: "none" | "unpublished" | "all"): Promise<string[]> {
  const patterns = [...new Set((await liveStops(tx)).map(({ agents }) => agents))];
  const on = patterns.length > 0 ? [`These agents are stopped until \`escbus resume\`: ${patterns.join(", ")}.`] : [];
  if (lost === "none" || patterns.includes("*")) return on;
  const which = lost === "all" ? "was set since the backup" : "had not reached Kafka";
  return [
    ...on,
    `A stop that ${which} is lost, and its agents can act again. If there was one, restore into a new store with --stopped.`,
  ];
}
