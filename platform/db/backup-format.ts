import { z } from "zod";
import type { Queryable } from "./database.js";

export const BACKUP_FORMAT = 1;

export const BackupHeader = z.object({
  escbus_backup: z.int(),
  at: z.iso.datetime(),
  versions: z.array(z.object({ schema: z.string(), series: z.string(), version: z.int().min(0) })),
});
export type BackupHeader = z.infer<typeof BackupHeader>;

/** Every other line after the header is a row of the last table named: an array of its values as PostgreSQL writes them. */
export const BackupMarker = z.union([
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ sequence: z.string(), value: z.string() }),
  z.object({ end: z.literal(true), rows: z.int(), sha256: z.string() }),
]);
export type BackupMarker = z.infer<typeof BackupMarker>;

export interface BackupSummary {
  /** When the backup was taken. */
  at: string;
  tables: number;
  rows: number;
}

export interface Table {
  /** The name includes the schema. It and the columns are quoted for SQL. */
  name: string;
  columns: string[];
  types: string[];
}

/** Each value's text must read back the same on any server, and bytes should be legible. */
export const TEXT_SETTINGS = `set local datestyle = 'ISO, YMD'; set local intervalstyle = 'postgres';
  set local extra_float_digits = 3; set local bytea_output = 'escape'; set local enable_seqscan = on`;

/** Lists the tables in the order in which they were made, so that a table follows those it refers to. `versions` belongs to the migrations. */
export function tablesOf(db: Queryable, schemas: readonly string[]): Promise<Table[]> {
  return db.query<Table>(
    `select format('%I.%I', nspname, relname) as name,
            array_agg(quote_ident(attname) order by attnum) as columns,
            array_agg(format_type(atttypid, atttypmod) order by attnum) as types
     from pg_class join pg_namespace on pg_namespace.oid = relnamespace join pg_attribute on attrelid = pg_class.oid
     where nspname = any($1::text[]) and relkind in ('r', 'p') and not relispartition and relname <> 'versions'
       and attnum > 0 and not attisdropped and attgenerated = ''
     group by pg_class.oid, nspname, relname order by nspname, pg_class.oid`,
    [schemas],
  );
}

/** `value` is null for one that was never used. */
export function sequencesOf(
  db: Queryable,
  schemas: readonly string[],
): Promise<{ name: string; value: string | null }[]> {
  return db.query(
    `select format('%I.%I', schemaname, sequencename) as name, last_value::text as value
     from pg_sequences where schemaname = any($1::text[]) order by 1`,
    [schemas],
  );
}
