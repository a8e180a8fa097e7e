import type { Queryable, Transaction } from "../../platform/db/database.js";
import { lock } from "../../platform/db/locks.js";
import { dueAt, type Routing } from "./rules.js";

export const DUE_BATCH = 200;

/** By escalation id. Null is an escalation that has ended. */
export type Routings = Map<string, Routing | null>;

/** Takes the escalations' turns too. For those in `ending` the row is not read, since it is only to be emptied. */
export async function loadRoutings(
  tx: Transaction,
  ids: readonly string[],
  ending: ReadonlySet<string>,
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

export async function dueIds(db: Queryable, now: Date): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `select id from router.routings where due_at <= $1 order by due_at limit ${DUE_BATCH}`,
    [now],
  );
  return rows.map(({ id }) => id);
}
