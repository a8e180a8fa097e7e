import Big from "big.js";
import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import { type Window, Windows } from "./windows.js";

/**
 * A stored total is brought up to date by taking off what has slid out since it was saved, so each reservation is read
 * once, however full its window is. A window with no stored total is summed whole.
 */
export async function loadWindows(db: Queryable, wanted: readonly Window[], now: Date): Promise<Windows> {
  if (wanted.length === 0) return new Windows([], now);
  const distinct = [...new Map(wanted.map((window) => [`${window.key} ${window.perMs}`, window])).values()];
  const rows = await db.query<{ since: Date; count: number; amount: string }>(
    `select greatest(totals.since, wanted.since) as since,
       coalesce(totals.count - read.count, read.count) as count,
       coalesce(totals.amount - read.amount, read.amount) as amount
     from unnest($1::uuid[], $2::int8[], $3::timestamptz[]) with ordinality as wanted (key, per_ms, since, place)
     left join lateral (
       select * from gate.totals where key = wanted.key and per_ms = wanted.per_ms limit 1
     ) as totals on true
     cross join lateral (
       select count(*), coalesce(sum(amount), 0) as amount from gate.reservations
       where key = wanted.key and at > coalesce(totals.since, wanted.since)
         and at <= case when totals.since is null then 'infinity' else wanted.since end
     ) as read
     order by place`,
    [...columns(distinct, "key", "perMs"), distinct.map(({ perMs }) => new Date(Math.max(0, now.getTime() - perMs)))],
  );
  const totals = rows.map((row, index) => ({ ...(distinct[index] as Window), ...row, amount: Big(row.amount) }));
  return new Windows(totals, now);
}

export function saveWindows(tx: Transaction, { totals, reservations }: Windows): void {
  if (totals.length === 0) return;
  // A total for a period that the configuration no longer has would miss these reservations, so it goes.
  tx.write(
    `with given as (
       select * from unnest($1::uuid[], $2::int8[], $3::timestamptz[], $4::int8[], $5::numeric[]) as given (key, per_ms)
     ), outdated as (
       delete from gate.totals where key = any($1::uuid[]) and (key, per_ms) not in (select key, per_ms from given)
     ), reserved as (
       insert into gate.reservations
       select * from unnest($6::uuid[], $7::timestamptz[], $8::numeric[], $9::timestamptz[], $10::text[], $11::boolean[])
     )
     insert into gate.totals select * from given
     on conflict (key, per_ms) do update set since = excluded.since, count = excluded.count, amount = excluded.amount`,
    [
      ...columns(totals, "key", "perMs", "since", "count"),
      totals.map(({ amount }) => amount.toFixed()),
      ...columns(reservations, "key", "at", "amount", "keepUntil", "escalationId", "anyEnding"),
    ],
  );
}

export function releaseReservations(tx: Transaction, ended: readonly string[], withoutGrant: readonly string[]): void {
  if (ended.length === 0) return;
  tx.write(
    `with released as (
       delete from gate.reservations
       where escalation_id = any($1::text[]) and (any_ending or escalation_id = any($2::text[]))
       returning key, at, amount
     ), freed as (
       select totals.key, totals.per_ms, count(*), sum(released.amount) as amount
       from released, lateral (select * from gate.totals where key = released.key and since < released.at offset 0) as totals
       group by 1, 2
     )
     update gate.totals set count = totals.count - freed.count, amount = totals.amount - freed.amount
     from freed where totals.key = any(array(select key from freed)) and totals.key = freed.key and totals.per_ms = freed.per_ms`,
    [ended, withoutGrant],
  );
}

/**
 * A total that still counts one of them goes too, and is summed afresh when it is next needed. A total in use has long
 * passed them and is left alone: this takes no turn, and could deadlock with the judging that writes it.
 */
export async function removeOldReservations(db: Queryable, cutoff: Date): Promise<number> {
  const rows = await db.query(
    `with old as (
       delete from gate.reservations
       where ctid = any(array(select ctid from gate.reservations where keep_until < $1 limit ${RETENTION_BATCH}))
       returning key, at
     ), summed as (
       delete from gate.totals using old
       where totals.key = any(array(select key from old)) and totals.key = old.key and since < old.at
     )
     select from old`,
    [cutoff],
  );
  return rows.length;
}
