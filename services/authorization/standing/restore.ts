import { writeOutbox } from "../../../platform/bus/outbox.js";
import type { Transaction } from "../../../platform/db/database.js";
import { endedEvents, THIS_SERVICE } from "./ending.js";
import { lockAllOpen, saveApprovals } from "./store.js";

/**
 * A backup can't know which approvals have been revoked or used up since, so a restore ends them all. Those that were
 * given after the backup are never recovered from events.
 */
export async function endAllByRestore(tx: Transaction, now: Date): Promise<void> {
  const end = { reason: "restored", by: THIS_SERVICE, at: now.toISOString() } as const;
  const ended = (await lockAllOpen(tx, now)).map((approval) => ({ ...approval, ended: end }));
  saveApprovals(tx, ended);
  writeOutbox(tx, "authorization", endedEvents(ended), now);
}
