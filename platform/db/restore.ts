import { createHash } from "node:crypto";
import type { z } from "zod";
import { UserError } from "../../schemas/user-error.js";
import {
  BACKUP_FORMAT,
  BackupHeader,
  BackupMarker,
  type BackupSummary,
  sequencesOf,
  type Table,
  TEXT_SETTINGS,
  tablesOf,
} from "./backup-format.js";
import { type Database, DatabaseUnavailable, type Transaction } from "./database.js";
import { lock } from "./locks.js";
import { type Migrations, migrate, storedVersion } from "./migrate.js";

const BATCH_LENGTH = 1024 * 1024;
const NEWER = "restore it with the newer escbus that wrote it";

function damaged(what: string): UserError {
  return new UserError(`The backup is damaged (${what}), and nothing was restored: use another copy.`);
}

function parsed<Schema extends z.ZodType>(schema: Schema, text: string): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Cuts each series of migrations back to the scripts that had run when the backup was taken. */
function migrationsAtBackup(
  { escbus_backup: format, versions }: BackupHeader,
  known: readonly Migrations[],
): Migrations[] {
  if (format > BACKUP_FORMAT) throw new UserError(`The backup has the newer format ${format}: ${NEWER}.`);
  for (const { schema, series, version } of versions) {
    const latest = known.find((each) => each.schema === schema && each.series === series)?.scripts.length ?? 0;
    if (version > latest) {
      throw new UserError(
        `The backup has "${schema}" in format ${version}, and this escbus knows only up to ${latest}: ${NEWER}.`,
      );
    }
  }
  return known.map((each) => {
    const then = versions.find(({ schema, series }) => schema === each.schema && series === each.series);
    return { ...each, scripts: each.scripts.slice(0, then?.version ?? 0) };
  });
}

/** A migration puts rows in such a table, so they don't show that the store is in use. */
function isSeeded({ name }: Table, migrations: readonly Migrations[]): boolean {
  return migrations.some(({ scripts }) => scripts.some((script) => script.includes(`insert into ${name} `)));
}

/** `escbus provision` may have made the tables already. If they are newer than the backup's, they are made again. */
async function claimEmptyStore(tx: Transaction, then: readonly Migrations[], tables: readonly Table[]): Promise<void> {
  for (const { name } of tables) {
    await tx.script(`lock table ${name} in share mode`);
    if ((await tx.query(`select from ${name} limit 1`)).length === 0) continue;
    throw new UserError(
      `This store already holds data (in ${name}), and restore never overwrites: name a new folder with --data, or an empty database with DATABASE_URL.`,
    );
  }
  for (const each of then) {
    if ((await storedVersion(tx, each)) > each.scripts.length) await tx.script(`drop schema "${each.schema}" cascade`);
  }
}

/** Names and types come from the catalogue, so that nothing in the file becomes SQL. */
function insertInto(table: Table | undefined, given: readonly string[]): string | undefined {
  if (!table || given.join() !== table.columns.join()) return undefined;
  const values = table.types.map((type, index) => `(item ->> ${index})::${type}`).join(", ");
  return `insert into ${table.name} (${table.columns.join(", ")}) overriding system value
          select ${values} from jsonb_array_elements($1::text::jsonb) as item`;
}

/** Loads what follows the header, and returns once the file has proved whole. */
async function load(
  tx: Transaction,
  schemas: string[],
  header: string,
  lines: AsyncIterable<Line>,
): Promise<Omit<BackupSummary, "at">> {
  const [tables, sequences] = [await tablesOf(tx, schemas), await sequencesOf(tx, schemas)];
  // A migration may have put in first rows, which the backup has too.
  await tx.script(`truncate ${tables.map(({ name }) => name).join(", ")}`);
  const checksum = createHash("sha256").update(`${header}\n`);
  let insert: string | undefined;
  let batch: string[] = [];
  let length = 0;
  let ended: number | undefined;

  async function run(statement: string, params: unknown[], line: number): Promise<void> {
    await tx.query(statement, params).catch((error: NodeJS.ErrnoException) => {
      // The server's message would quote the row.
      throw error instanceof DatabaseUnavailable ? error : damaged(`SQL error ${error.code} at or before line ${line}`);
    });
  }

  for await (const { text, line } of lines) {
    if (ended !== undefined) throw damaged(`line ${line} follows its end`);
    const isRow = text.startsWith("[") && text.endsWith("]");
    if (insert && batch.length > 0 && (!isRow || length > BATCH_LENGTH)) {
      await run(insert, [`[${batch.join(",")}]`], line);
      [batch, length] = [[], 0];
    }
    const marker = isRow ? undefined : parsed(BackupMarker, text);
    if (isRow && insert) {
      batch.push(text);
      length += text.length;
    } else if (!marker) {
      throw damaged(`line ${line} is cut off or changed`);
    } else if ("table" in marker) {
      insert = insertInto(
        tables.find(({ name }) => name === marker.table),
        marker.columns,
      );
      if (!insert) throw damaged(`the table on line ${line} does not fit its format`);
    } else if ("sequence" in marker) {
      const known = sequences.some(({ name }) => name === marker.sequence);
      if (!known) throw damaged(`the sequence on line ${line} does not fit its format`);
      await run("select setval($1::text::regclass, $2::text::int8)", [marker.sequence, marker.value], line);
    } else {
      if (checksum.copy().digest("hex") !== marker.sha256) throw damaged("a line was changed, added or removed");
      ended = marker.rows;
    }
    checksum.update(`${text}\n`);
  }
  if (ended === undefined) throw damaged("it is cut off before its end");
  return { tables: tables.length, rows: ended };
}

interface Line {
  line: number;
  text: string;
}

async function* numbered(lines: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Line, undefined> {
  let line = 0;
  for await (const raw of lines) {
    line += 1;
    const text = raw.trim();
    if (text !== "") yield { line, text };
  }
}

/**
 * Loads a backup into an empty store in the format that it was written in, and then migrates it to today's. All of that is one
 * transaction, and so is `finish`.
 */
export async function restoreBackup(
  db: Database,
  lines: AsyncIterable<string> | Iterable<string>,
  migrations: readonly Migrations[],
  finish?: (tx: Transaction, header: BackupHeader) => Promise<void>,
): Promise<BackupSummary> {
  const rest = numbered(lines);
  try {
    const first = (await rest.next()).value?.text ?? "";
    const header = parsed(BackupHeader, first);
    if (!header)
      throw new UserError("This is not a backup: give a file that `escbus backup` wrote, unzipped and in UTF-8.");
    const then = migrationsAtBackup(header, migrations);
    const schemas = [...new Set(migrations.map(({ schema }) => schema))];
    return await db.transaction(async (tx) => {
      const within: Database = { ...db, query: tx.query, transaction: (work) => work(tx) };
      await tx.script(TEXT_SETTINGS);
      lock(tx, "migrations", ["all"]);
      const unseeded = (await tablesOf(tx, schemas)).filter((table) => !isSeeded(table, migrations));
      await claimEmptyStore(tx, then, unseeded);
      for (const each of then) await migrate(within, each);
      const loaded = await load(tx, schemas, first, rest);
      for (const each of migrations) await migrate(within, each);
      await finish?.(tx, header);
      return { at: header.at, ...loaded };
    });
  } finally {
    await rest.return(undefined);
  }
}
