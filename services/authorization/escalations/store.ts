import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { EscalationStatus } from "../../../schemas/state.js";
import { listColumnsOf } from "../lists/columns.js";
import { patternsOf } from "../lists/filter.js";
import { deadlineOf, type EscalationState, reviewersOf } from "./state.js";
import { toState } from "./view.js";

export const DUE_BATCH = 200;
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** The key is an escalation's id. Null stands for one that ended so long ago that retention has removed it. */
export type States = Map<string, EscalationState | null>;

export async function loadStates(db: Queryable, ids: readonly string[]): Promise<States> {
  const rows = await db.query<{ id: string; raised: string; state: string }>(
    `select id, raised, state from "authorization".escalations where id = any($1::text[])`,
    [ids],
  );
  return new Map(rows.map((row) => [row.id, row.raised ? toState(row) : null]));
}

/** `isNew` says which have no row yet. For the others the large body that never changes is not sent again. */
export function saveStates(tx: Transaction, states: readonly EscalationState[], isNew: (id: string) => boolean): void {
  if (states.length === 0) return;
  tx.write(
    `insert into "authorization".escalations
       (id, agent, status, reviewers, raised_at, expires_at, ended_at, raised, state, summary, tool, clause, awaits)
     select id, agent, status, string_to_array(reviewers, ' '), raised_at, expires_at, ended_at, raised, state,
       summary, tool, clause, string_to_array(awaits, ' ')
     from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::timestamptz[], $7::timestamptz[],
       $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[])
       as given (id, agent, status, reviewers, raised_at, expires_at, ended_at, raised, state, summary, tool, clause, awaits)
     on conflict (id) do update set status = excluded.status, reviewers = excluded.reviewers,
       expires_at = excluded.expires_at, ended_at = excluded.ended_at, state = excluded.state,
       summary = excluded.summary, tool = excluded.tool, clause = excluded.clause, awaits = excluded.awaits`,
    [
      states.map(({ raised }) => raised.id),
      states.map(({ raised }) => raised.agent),
      states.map(({ status }) => status),
      states.map((state) => reviewersOf(state).join(" ")),
      states.map(({ raised }) => raised.raised_at),
      states.map(deadlineOf),
      states.map(({ decision }) => decision?.at ?? null),
      states.map(({ raised }) => (isNew(raised.id) ? JSON.stringify(raised) : null)),
      states.map((state) => JSON.stringify({ ...state, raised: undefined })),
      ...columns(states.map(listColumnsOf), "summary", "tool", "clause", "awaits"),
    ],
  );
}

/** A page of large escalations is cut short: `more` then says that there are others, as it does after a full page. */
export async function listStates(
  db: Queryable,
  reviewers: readonly string[] | undefined,
  { status, q = "", after = "0", limit }: { status?: EscalationStatus; q?: string; after?: string; limit: number },
): Promise<{ rows: { seq: number; state: EscalationState }[]; more: boolean }> {
  const ofStatus = status === "pending" ? "status = 'pending' and status = $4" : "status = coalesce($4, status)";
  const found = await db.query<{ seq: number; raised: string | null; state: string }>(
    `select seq, case when fits then raised end as raised, case when fits then state end as state from (
       select seq, raised, state, sum(bytes) over (order by seq) - bytes < ${MAX_PAGE_BYTES} as fits from (
         select seq, raised, state, octet_length(raised) + octet_length(state) as bytes from "authorization".escalations
         where seq > $1 and raised is not null and ($3::text[] is null or reviewers && $3::text[]) and ${ofStatus}
           and summary like all($5::text[])
         order by seq limit $2
       ) as candidates
     ) as page order by seq`,
    [Number(after), limit + 1, reviewers ?? null, status ?? null, patternsOf(q)],
  );
  const rows = found
    .slice(0, limit)
    .flatMap(({ seq, raised, state }) => (raised ? [{ seq, state: toState({ raised, state }) }] : []));
  return { rows, more: rows.length < found.length };
}

/** Gives the oldest of one agent's escalations that wait for this reviewer, as many as fit a page. */
export async function pendingOf(db: Queryable, agent: string, reviewer: string): Promise<EscalationState[]> {
  const rows = await db.query<{ raised: string; state: string }>(
    `select raised, state from (
       select seq, raised, state, sum(octet_length(raised)) over (order by seq) as bytes from "authorization".escalations
       where status = 'pending' and agent = $1 and $2 = any(reviewers)
     ) as pending where bytes < ${MAX_PAGE_BYTES} order by seq`,
    [agent, reviewer],
  );
  return rows.map(toState);
}

export type VoteOrWithdrawal = BusEvent<"vote-submitted" | "withdrawal-requested">;

export interface WaitingEvent {
  event: VoteOrWithdrawal;
  dueAt: Date | null;
}

/** Removes and returns what was waiting for these escalations, in the order in which it was sent. */
export async function takeWaiting(tx: Transaction, ids: readonly string[]): Promise<WaitingEvent[]> {
  const rows = await tx.query<{ event: string; due_at: Date | null }>(
    `delete from "authorization".early where escalation_id = any($1::text[]) returning event, due_at`,
    [ids],
  );
  const waiting = rows.map(({ event, due_at }): WaitingEvent => ({ event: JSON.parse(event), dueAt: due_at }));
  return waiting.sort((a, b) => Date.parse(a.event.time) - Date.parse(b.event.time));
}

export function keepWaiting(tx: Transaction, waiting: readonly WaitingEvent[]): void {
  if (waiting.length === 0) return;
  tx.write(`insert into "authorization".early select * from unnest($1::text[], $2::text[], $3::timestamptz[])`, [
    waiting.map(({ event }) => event.data.escalation_id),
    waiting.map(({ event }) => JSON.stringify(event)),
    waiting.map(({ dueAt }) => dueAt),
  ]);
}

/** The escalations that have run out, or for which a vote has waited long enough. */
export async function dueIds(db: Queryable, now: Date): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `(select id from "authorization".escalations where status = 'pending' and expires_at <= $1 order by expires_at limit ${DUE_BATCH})
     union all (select escalation_id from "authorization".early where due_at <= $1 order by due_at limit ${DUE_BATCH})`,
    [now],
  );
  return rows.map(({ id }) => id);
}

export async function lastRestore(db: Queryable): Promise<Date | undefined> {
  const [row] = await db.query<{ at: Date | null }>(`select max(not_before) as at from "authorization".fence`);
  return row?.at ?? undefined;
}

export async function pendingLoad(db: Queryable): Promise<{ count: number; oldest: Date | null }> {
  const [row] = await db.query<{ count: number; oldest: Date | null }>(
    `select count(*), min(raised_at) as oldest from "authorization".escalations where status = 'pending'`,
  );
  return row ?? { count: 0, oldest: null };
}

export async function removeOldBodies(db: Queryable, cutoff: Date): Promise<number> {
  const rows = await db.query(
    `update "authorization".escalations set raised = null, state = null, summary = '' where id = any(array(
       select id from "authorization".escalations where ended_at < $1 and raised is not null
       limit ${RETENTION_BATCH} for update skip locked
     )) returning 1`,
    [cutoff],
  );
  return rows.length;
}
