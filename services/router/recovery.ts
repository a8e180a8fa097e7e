import type { Transaction } from "../../platform/db/database.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { loadRoutings, type Routings, saveRoutings } from "./store.js";

/** After a restore, keeps the router from routing what has since ended, and from using a snapshot's number again. */
export async function recover(tx: Transaction, events: readonly BusEvent[], now: Date): Promise<void> {
  const snapshots = events.filter((event) => event.name === "escalation-routed").map(({ data }) => data);
  const ids = snapshots.map(({ escalation }) => escalation.id);
  const routings: Routings = ids.length > 0 ? await loadRoutings(tx, ids) : new Map();
  for (const { escalation, snapshot } of snapshots) {
    const routing = routings.get(escalation.id);
    if (routing) routing.snapshot = Math.max(routing.snapshot, snapshot);
  }
  for (const { name, data } of events) if (name === "decision-recorded") routings.set(data.escalation_id, null);
  saveRoutings(tx, routings, now);
}
