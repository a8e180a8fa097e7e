import { identityOf } from "../../platform/bus/seen.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { derivedId } from "../../schemas/ids.js";

export function noteRestore(tx: Transaction, backupAt: Date, restoredAt: Date): void {
  tx.write("insert into audit.restores values ($1, $2)", [backupAt, restoredAt]);
}

/**
 * A service derives an event's id from its cause, so after a restore it can use an id again that it had used since the
 * backup. An event from between the two is therefore known by that restore as well, and the audit keeps both.
 */
export async function loadIdentity(db: Queryable): Promise<(event: BusEvent) => string> {
  const restores = await db.query<{ backup_at: Date; restored_at: Date }>("select * from audit.restores");
  return (event) => {
    const time = new Date(event.time);
    const undone = restores.find(({ backup_at, restored_at }) => backup_at < time && time <= restored_at);
    if (!undone || !event.source.startsWith("service:")) return identityOf(event);
    return derivedId(identityOf(event), undone.restored_at.toISOString());
  };
}
