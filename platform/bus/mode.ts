import { UserError } from "../../schemas/user-error.js";
import type { Database, Queryable } from "../db/database.js";
import { embeddedLockHolder } from "../db/embedded-lock.js";
import { lock } from "../db/locks.js";
import { hasTable } from "../db/migrate.js";
import { inferMode } from "./unmarked-mode.js";

export type Mode = "embedded" | "kafka";

/** The database belongs to the other kind of bus, whose events this process would take or leave unread. */
export class WrongMode extends UserError {}

const REFUSALS: Record<Mode, string> = {
  embedded:
    "This database belongs to a cluster on Kafka, and KAFKA_BROKERS is not set: set it as the other replicas have it. To leave Kafka, run `escbus backup`, and `escbus restore --move` into a new database.",
  kafka:
    "This database belongs to an embedded bus, and KAFKA_BROKERS is set: unset it. To move to Kafka, stop the bus, run `escbus backup`, and `escbus restore --move` into a new database with KAFKA_BROKERS set.",
};

export function modeOf(env: NodeJS.ProcessEnv): Mode {
  return env.KAFKA_BROKERS ? "kafka" : "embedded";
}

/** The mark is a schema's comment, which every database user may read, and which no backup carries to another store. */
async function readMark(db: Queryable): Promise<Mode | undefined> {
  const [row] = await db.query<{ mode: Mode | null }>(
    "select obj_description(to_regnamespace('escbus_mode'), 'pg_namespace') as mode",
  );
  return row?.mode ?? undefined;
}

async function hasTableBusData(db: Queryable): Promise<boolean> {
  if (!(await hasTable(db, "bus", "records"))) return false;
  return (await db.query("select from bus.cursors union all select from bus.records limit 1")).length > 0;
}

async function storedMode(db: Queryable): Promise<Mode | undefined> {
  const mark = await readMark(db);
  if (mark === undefined) return inferMode(db);
  // A database that was provisioned without KAFKA_BROKERS, and never used, can still go to a cluster.
  return mark === "kafka" || (await hasTableBusData(db)) ? mark : undefined;
}

/** Throws `WrongMode` unless a bus of this mode may use the database. It changes nothing. */
export async function checkMode(db: Queryable, mode: Mode): Promise<void> {
  const stored = (await storedMode(db)) ?? ((await embeddedLockHolder(db)) ? "embedded" : mode);
  if (stored !== mode) throw new WrongMode(REFUSALS[mode]);
}

/** Checks the mode and records it. If it is recorded already, no DDL runs. */
export async function claimMode(db: Database, mode: Mode): Promise<void> {
  if ((await readMark(db)) === mode) return;
  await db.transaction(async (tx) => {
    lock(tx, "migrations", ["all"]);
    await checkMode(tx, mode);
    await tx.script(`create schema if not exists escbus_mode; comment on schema escbus_mode is '${mode}'`);
  });
}
