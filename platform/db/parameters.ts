import pg from "pg";
import type { Statement } from "./statement-batch.js";

const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): string | Buffer | null } }).utils;

const TEXT_OID = 25;
const HEADER_BYTES = 20;
const MAX_BYTES_PER_CHARACTER = 3;

/** Encodes `text[]` in PostgreSQL's binary form, which spares escaping every quote in a column of JSON. */
function textArray(items: readonly (string | null | undefined)[]): Buffer {
  const room = items.reduce((sum, item) => sum + 4 + (item?.length ?? 0) * MAX_BYTES_PER_CHARACTER, HEADER_BYTES);
  const bytes = Buffer.allocUnsafe(room);
  let at = 0;
  // The header says that there is one dimension, which may hold nulls and counts from 1.
  for (const field of [1, 1, TEXT_OID, items.length, 1]) at = bytes.writeInt32BE(field, at);
  for (const item of items) {
    const length = typeof item === "string" ? bytes.write(item, at + 4) : -1;
    at = bytes.writeInt32BE(length, at) + Math.max(0, length);
  }
  return bytes.subarray(0, at);
}

/** Encodes the values of one statement. `pg` sends a Buffer as it is, and marks it as binary. */
export function parameterEncoder(statement: string): (params: readonly unknown[]) => Statement["values"] {
  const textArrays = new Set(Array.from(statement.matchAll(/\$(\d+)::text\[\]/g), ([, place]) => Number(place) - 1));
  return (params) =>
    params.map((value, index) => (value && textArrays.has(index) ? textArray(value as []) : prepareValue(value)));
}
