import type { Queryable, Transaction } from "../../platform/db/database.js";
import { lock } from "../../platform/db/locks.js";
import { dueAt, type Routing } from "./rules.js";

export const BATCH_SIZE = 200;

/** The key is an escalation's id. Null stands for one that has ended. */
export type Routings = Map<string, Routing | null>;

/** Locks the escalations and reads them. The rows of those in `ending` are not read, since they are about to be emptied. */
export async function loadRoutings(
  tx: Transaction,
  ids: readonly string[],
  ending: ReadonlySet<string> = new Set(),
): Promise<Routings> {
  lock(tx, "routing", ids);
  const wanted = ids.filter((id) => !ending.has(id));
  const rows =
    wanted.length === 0
      ? []
      : await tx.query<{ id: string; routing: string | null; escalation: string }>(
          "select id, routing, escalation from router.routings where id = any($1::text[])",
          [wanted],
        );
  return new Map(
    rows.map(({ id, routing, escalation }) => [
      id,
      routing ? { ...JSON.parse(routing), escalation: JSON.parse(escalation) } : null,
    ]),
  );
}

export function saveRoutings(tx: Transaction, routings: Routings, now: Date): void {
  if (routings.size === 0) return;
  const all = [...routings.values()];
  tx.write(
    `insert into router.routings select * from unnest($1::text[], $2::timestamptz[], $3::text[], $4::text[])
     on conflict (id) do update set due_at = excluded.due_at, routing = excluded.routing, escalation = excluded.escalation`,
    [
      [...routings.keys()],
      all.map((routing) => (routing && dueAt(routing, now)) ?? null),
      all.map((routing) => routing && JSON.stringify({ ...routing, escalation: undefined })),
      all.map((routing) => routing && JSON.stringify(routing.escalation)),
    ],
  );
}

export async function openIdsAfter(db: Queryable, after: string): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `select id from router.routings where routing is not null and id > $1 order by id limit ${BATCH_SIZE}`,
    [after],
  );
  return rows.map(({ id }) => id);
}

export async function dueIds(db: Queryable, now: Date): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `select id from router.routings where due_at <= $1 order by due_at limit ${BATCH_SIZE}`,
    [now],
  );
  return rows.map(({ id }) => id);
}
