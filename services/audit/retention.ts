import { columns } from "../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import { NEVER_DROPPED, toBusEvent } from "../../schemas/audit.js";
import { digestOf, type Link } from "./chain.js";
import type { Head } from "./head.js";
import { linksBetween } from "./store.js";
import { termsOf } from "./subjects.js";

const DROP_AT_ONCE = 1000;

function storedTerms({ seq, body }: Link): { term: string; seq: number }[] {
  const event = body && toBusEvent(JSON.parse(body));
  return event ? termsOf(event).map((term) => ({ term, seq })) : [];
}

/** Drops the oldest bodies, with no gap, so that one signed number tells a verifier which may be missing. */
export async function dropBodies(tx: Transaction, head: Head, before: Date): Promise<Head> {
  const links = await linksBetween(tx, head.dropped_through, head.dropped_through + DROP_AT_ONCE);
  const firstKept = links.findIndex(({ at }) => new Date(at) >= before);
  const old = firstKept < 0 ? links : links.slice(0, firstKept);
  const dropped = old.flatMap(({ seq, name, body }) =>
    body === null || NEVER_DROPPED.includes(name) ? [] : [{ seq, digest: digestOf(body) }],
  );
  tx.write(
    `update audit.events set body = null, digest = given.digest
     from unnest($1::int8[], $2::text[]) as given (seq, digest) where events.seq = given.seq and events.seq = any($1)`,
    columns(dropped, "seq", "digest"),
  );
  tx.write(
    `delete from audit.terms using unnest($1::uuid[], $2::int8[]) as given (term, seq)
     where terms.term = given.term and terms.seq = given.seq`,
    columns(old.flatMap(storedTerms), "term", "seq"),
  );
  return { ...head, dropped_through: old.at(-1)?.seq ?? head.dropped_through };
}

export async function isDue(db: Queryable, head: Head, before: Date): Promise<boolean> {
  const rows = await db.query("select from audit.events where seq = $1 and at < $2", [
    head.dropped_through + 1,
    before,
  ]);
  return rows.length > 0;
}
