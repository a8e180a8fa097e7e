import { DEAD_LETTER_TOPIC } from "../../schemas/events/catalogue.js";
import { KEY_ID_HEADER } from "../../schemas/events/envelope.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { UserError } from "../../schemas/user-error.js";
import type { Queryable, Transaction } from "../db/database.js";
import { hasTable } from "../db/migrate.js";

const UNHANDLED = `topic <> '${DEAD_LETTER_TOPIC}' and seq > (
  select min(coalesce(seq, 0)) from unnest($1::text[]) as consumer left join bus.cursors using (consumer))`;

/** Counts the records of the embedded bus that some service has yet to read. */
export async function unhandledRecords(db: Queryable): Promise<number> {
  if (!(await hasTable(db, "bus", "records"))) return 0;
  const [row] = await db.query<{ count: number }>(`select count(*) from bus.records where ${UNHANDLED}`, [
    SERVICE_NAMES,
  ]);
  return row?.count ?? 0;
}

/**
 * Prepares a move to Kafka, where nobody reads the table. Each unhandled record goes back into its writer's outbox, and is
 * published at the next start. Services that had handled it drop the repeat. Returns how many there were.
 */
export async function returnToOutboxes(tx: Transaction): Promise<number> {
  const waiting = await unhandledRecords(tx);
  let returned = 0;
  for (const service of SERVICE_NAMES) {
    const [row] = await tx.query<{ count: number }>(
      `with returned as (
         insert into "${service}".outbox (id, events, count, due_at)
         select '0000000000-table-' || lpad(seq::text, 19, '0'),
                concat(topic, chr(9), meta::json ->> 'key', chr(9), convert_from(value, 'UTF8')), 1, 'epoch'
         from bus.records where ${UNHANDLED} and starts_with(meta::json -> 'headers' ->> '${KEY_ID_HEADER}', $2)
         returning 1
       ) select count(*) from returned`,
      [SERVICE_NAMES, `service:${service}.`],
    );
    returned += row?.count ?? 0;
  }
  if (returned < waiting) {
    throw new UserError(
      `${waiting - returned} events that no service wrote are still unhandled, and can't be carried to Kafka: run the embedded bus until they are handled, and back it up again.`,
    );
  }
  tx.write(
    `insert into bus.cursors select unnest($1::text[]), (select coalesce(max(seq), 0) from bus.records)
     on conflict (consumer) do update set seq = greatest(cursors.seq, excluded.seq)`,
    [SERVICE_NAMES],
  );
  return returned;
}
