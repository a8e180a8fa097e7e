import { createHash } from "node:crypto";
import { UserError } from "../../schemas/user-error.js";
import { visible } from "../../schemas/visible.js";
import {
  BACKUP_FORMAT,
  type BackupHeader,
  type BackupMarker,
  type BackupSummary,
  sequencesOf,
  type Table,
  TEXT_SETTINGS,
  tablesOf,
} from "./backup-format.js";
import type { Database, Queryable, Transaction } from "./database.js";

/** This is small, because one row can be megabytes. */
const ROWS_PER_FETCH = 64;

/** Users' requests and tools' results are kept for a day, and a backup would keep them for ever. */
const WITHOUT_ROWS = ["gate.run_contexts"];

async function versionsOf(db: Queryable, schemas: readonly string[]): Promise<BackupHeader["versions"]> {
  const present = await db.query<{ schema: string }>(
    "select schemaname as schema from pg_tables where tablename = 'versions' and schemaname = any($1::text[]) order by 1",
    [schemas],
  );
  const versions = present.map(({ schema }) =>
    db.query<BackupHeader["versions"][number]>(
      `select $1::text as schema, series, version from "${schema}".versions order by series`,
      [schema],
    ),
  );
  return (await Promise.all(versions)).flat();
}

async function* rowsOf(tx: Transaction, { name, columns }: Table): AsyncIterable<string[]> {
  const values = columns.map((column) => `${column}::text`).join(", ");
  await tx.script(`declare backup no scroll cursor for select to_json(array[${values}])::text as line from ${name}`);
  for (;;) {
    const rows = await tx.query<{ line: string }>(`fetch ${ROWS_PER_FETCH} from backup`);
    if (rows.length === 0) break;
    yield rows.map(({ line }) => line);
  }
  await tx.script("close backup");
}

/** Writes every table and sequence of these schemas as JSON Lines, from one snapshot. It blocks no writer. */
export function writeBackup(
  db: Database,
  schemas: readonly string[],
  write: (text: string) => Promise<unknown>,
): Promise<BackupSummary> {
  const checksum = createHash("sha256");
  async function put(lines: readonly string[]): Promise<void> {
    const text = visible(`${lines.join("\n")}\n`);
    checksum.update(text);
    await write(text);
  }
  const mark = (marker: BackupHeader | BackupMarker): Promise<void> => put([JSON.stringify(marker)]);

  return db.transaction(async (tx) => {
    await tx.script(`set transaction isolation level repeatable read, read only; ${TEXT_SETTINGS}`);
    const [versions, tables] = [await versionsOf(tx, schemas), await tablesOf(tx, schemas)];
    if (tables.length === 0) {
      throw new UserError(
        "This database holds no escbus data: check DATABASE_URL, or name the data folder with --data.",
      );
    }
    // A table that a migration rewrote meanwhile would look empty to this snapshot.
    await tx.script(`lock table ${tables.map(({ name }) => name).join(", ")} in access share mode`);
    const [clock] = await tx.query<{ now: Date }>("select now()");
    const at = (clock as { now: Date }).now.toISOString();
    await mark({ escbus_backup: BACKUP_FORMAT, at, versions });

    let rows = 0;
    for (const table of tables) {
      await mark({ table: table.name, columns: table.columns });
      if (WITHOUT_ROWS.includes(table.name)) continue;
      for await (const lines of rowsOf(tx, table)) {
        await put(lines);
        rows += lines.length;
      }
    }
    for (const { name, value } of await sequencesOf(tx, schemas)) if (value) await mark({ sequence: name, value });
    await write(`${JSON.stringify({ end: true, rows, sha256: checksum.digest("hex") })}\n`);
    return { at, tables: tables.length, rows };
  });
}
