import Big from "big.js";
import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import type { Release, Reserved } from "./releases.js";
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
     from unnest($1::uuid[], $2::int8[], $3::text[], $4::timestamptz[])
       with ordinality as wanted (key, per_ms, currency, since, place)
     left join lateral (
       select * from gate.totals
       where key = wanted.key and per_ms = wanted.per_ms and currency is not distinct from wanted.currency limit 1
     ) as totals on true
     cross join lateral (
       select count(*), coalesce(sum(amount) filter (where currency is null or currency = wanted.currency), 0) as amount
       from gate.reservations
       where key = wanted.key and at > coalesce(totals.since, wanted.since)
         and at <= case when totals.since is null then 'infinity' else wanted.since end
     ) as read
     order by place`,
    [
      ...columns(distinct, "key", "perMs", "currency"),
      distinct.map(({ perMs }) => new Date(Math.max(0, now.getTime() - perMs))),
    ],
  );
  const totals = rows.map((row, index) => ({ ...(distinct[index] as Window), ...row, amount: Big(row.amount) }));
  return new Windows(totals, now);
}

export function saveWindows(tx: Transaction, { totals, reservations }: Windows): void {
  if (totals.length === 0) return;
  // An empty total is removed. So is one for a period that is no longer configured, which would miss these reservations.
  tx.write(
    `with given as (
       select * from unnest($1::uuid[], $2::int8[], $3::timestamptz[], $4::int8[], $6::numeric[], $5::text[])
         as given (key, per_ms, since, count) where count > 0
     ), outdated as (
       delete from gate.totals where key = any($1::uuid[]) and (key, per_ms) not in (select key, per_ms from given)
     ), reserved as (
       insert into gate.reservations select * from
         unnest($7::uuid[], $8::timestamptz[], $9::numeric[], $10::timestamptz[], $11::text[], $12::boolean[], $13::text[])
     )
     insert into gate.totals select * from given on conflict (key, per_ms) do update
     set since = excluded.since, count = excluded.count, amount = excluded.amount, currency = excluded.currency`,
    [
      ...columns(totals, "key", "perMs", "since", "count", "currency"),
      totals.map(({ amount }) => amount.toFixed()),
      ...columns(reservations, "key", "at", "amount", "keepUntil", "escalationId", "anyEnding", "currency"),
    ],
  );
}

/** Gives the reservations by their escalation's id. */
export async function loadReserved(db: Queryable, escalationIds: readonly string[]): Promise<Map<string, Reserved[]>> {
  const rows = await db.query<Required<Reserved>>(
    `select replace(key::text, '-', '') as key, escalation_id as "escalationId", any_ending as "anyEnding"
     from gate.reservations where escalation_id = any($1::text[])`,
    [escalationIds],
  );
  const reserved = new Map<string, Reserved[]>();
  for (const row of rows) reserved.set(row.escalationId, [...(reserved.get(row.escalationId) ?? []), row]);
  return reserved;
}

/** If one reservation is both lowered and removed, it is removed. */
export function saveReleases(tx: Transaction, releases: readonly Release[]): void {
  if (releases.length === 0) return;
  tx.write(
    `with given as (
       select id, key, case when every(keep is not null) then min(keep) end as keep
       from unnest($1::text[], $2::uuid[], $3::numeric[]) as given (id, key, keep) group by id, key
     ), released as (
       delete from gate.reservations as old using given
       where escalation_id = any($1::text[]) and escalation_id = given.id and old.key = given.key
       returning old.*, case when keep is not null then least(keep, amount) end as kept
     ), lowered as (
       insert into gate.reservations
       select key, at, kept, keep_until, escalation_id, any_ending, currency from released where kept is not null
     ), freed as (
       select totals.key, totals.per_ms, count(*) filter (where kept is null) as count,
         sum(case when released.currency is null or released.currency = totals.currency
           then released.amount - coalesce(kept, 0) else 0 end) as amount
       from released, lateral (select * from gate.totals where key = released.key and since < released.at offset 0) as totals
       group by 1, 2
     )
     update gate.totals set count = totals.count - freed.count, amount = totals.amount - freed.amount
     from freed where totals.key = any($2::uuid[]) and totals.key = freed.key and totals.per_ms = freed.per_ms`,
    columns(releases, "escalationId", "key", "keep"),
  );
  tx.write("delete from gate.totals where key = any($1::uuid[]) and count = 0", columns(releases, "key"));
}

/**
 * A total that still counts one of them goes too, and is summed afresh when it is next needed. A total in use has long
 * passed them and is left alone: this takes no lock, and could deadlock with the judging that writes it.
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
