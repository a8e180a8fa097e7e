import { columns } from "../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../platform/db/database.js";
import { toAuditEvent } from "../../schemas/audit.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { escapedJson, hashOf, type Link } from "./chain.js";
import type { Head } from "./head.js";
import { subjectOf, termsOf } from "./subjects.js";

const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** Adds events after `head`, and returns the new one. */
export function append(tx: Transaction, head: Head, events: readonly BusEvent[], now: Date): Head {
  const at = now.toISOString();
  let { seq, hash } = head;
  const terms: { term: string; seq: number }[] = [];
  const rows = events.map((event) => {
    const { name } = event;
    const body = escapedJson(toAuditEvent(event));
    seq += 1;
    hash = hashOf(hash, { seq, at, name, body });
    for (const term of termsOf(event)) terms.push({ term, seq });
    return { timeMs: Date.parse(event.time), subject: subjectOf(event), name, hash, body };
  });
  // JSON holds no line feed, so the bodies travel as one text, which spares escaping every quote for an array.
  tx.write(
    `insert into audit.events (seq, at, time_ms, subject, name, hash, body)
     select $1::int8 + place, $2, time_ms, subject, name, hash, body
     from unnest($3::int8[], $4::uuid[], $5::text[], $6::text[], string_to_array($7::text collate "C", chr(10)))
       with ordinality as given (time_ms, subject, name, hash, body, place)`,
    [head.seq, now, ...columns(rows, "timeMs", "subject", "name", "hash"), rows.map(({ body }) => body).join("\n")],
  );
  if (terms.length > 0) {
    tx.write("insert into audit.terms select * from unnest($1::uuid[], $2::int8[])", columns(terms, "term", "seq"));
  }
  return { ...head, seq, hash };
}

/** The first links after `after` and up to `through`, as many as fit in a few megabytes. */
export async function linksBetween(db: Queryable, after: number, through: number, name?: string): Promise<Link[]> {
  return db.query<Link>(
    `select seq, to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as at, name, hash, body, digest from (
       select *, sum(octet_length(body)) over (order by seq rows between unbounded preceding and 1 preceding) as before
       from audit.events where seq > $1 and seq <= $2 and name = coalesce($3, name)
     ) as page where coalesce(before, 0) < ${MAX_PAGE_BYTES} order by seq`,
    [after, through, name ?? null],
  );
}
