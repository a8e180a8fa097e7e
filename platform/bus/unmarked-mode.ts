import { DEAD_LETTER_TOPIC } from "../../schemas/events/catalogue.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import type { Queryable } from "../db/database.js";
import { hasTable } from "../db/migrate.js";
import { unhandledRecords } from "./table-handover.js";

/** The audit reads the table in order, so its newest event is close to its cursor. This bounds the search. */
const SEARCHED_RECORDS = 10_000;

/** Tells whether the audit has a newest event, and the embedded bus's table does not hold it. */
async function auditedFromElsewhere(db: Queryable): Promise<boolean> {
  if (!(await hasTable(db, "audit", "events"))) return false;
  const [newest] = await db.query<{ body: string | null }>("select body from audit.events order by seq desc limit 1");
  if (!newest?.body) return false;
  const found = await db.query(
    `select from bus.records
     where seq > coalesce((select seq from bus.cursors where consumer = 'audit'), 0) - ${SEARCHED_RECORDS}
       and position(convert_to($1, 'UTF8') in value) > 0 limit 1`,
    [`"id":${JSON.stringify(JSON.parse(newest.body).id)}`],
  );
  return found.length === 0;
}

/** Tells the mode of a database that an earlier release wrote, which has no mark. Undefined means that either is safe. */
export async function inferMode(db: Queryable): Promise<"embedded" | "kafka" | undefined> {
  if (!(await hasTable(db, "bus", "records"))) {
    // `escbus report --rebuild` makes the tables of analytics alone, whatever the mode.
    const services = SERVICE_NAMES.filter((name) => name !== "analytics");
    const present = await Promise.all(services.map((name) => hasTable(db, name, "outbox")));
    return present.includes(true) ? "kafka" : undefined;
  }
  // A restore makes the table on Kafka too. It writes the cursors in the same transaction, so they share its `xmin`.
  const [table] = await db.query<{ served: boolean; filled: boolean }>(
    `select exists (select from bus.cursors, bus.versions where not cursors.xmin = versions.xmin) as served,
            exists (select from bus.records where topic <> $1) as filled`,
    [DEAD_LETTER_TOPIC],
  );
  // An embedded bus that has been idle for a week has pruned every record, so an empty table proves nothing there.
  const pruned = table?.served && !table.filled;
  if (!pruned && (await auditedFromElsewhere(db))) return "kafka";
  return table?.served || (await unhandledRecords(db)) > 0 ? "embedded" : undefined;
}
