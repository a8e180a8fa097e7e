import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import { dueAt, type GrantRecord } from "./record.js";

export const DUE_BATCH = 500;

const INSERT = `insert into "authorization".grants
  select * from unnest($1::text[], $2::text[], $3::timestamptz[], $4::timestamptz[], $5::text[])`;

function asColumns(grants: readonly GrantRecord[], settled: boolean): unknown[][] {
  const unknown = ({ outcome, claims }: GrantRecord): boolean => outcome?.result === "unknown" && !claims?.watched;
  return [
    grants.map(({ grant_id }) => grant_id),
    grants.map((grant) => (unknown(grant) ? (grant.claims?.digest ?? null) : null)),
    grants.map((grant) => dueAt(grant) ?? null),
    // This is the time of redemption and not of the outcome, so that recording an outcome changes no indexed column.
    grants.map((grant) => (settled && !unknown(grant) && !dueAt(grant) ? (grant.at ?? null) : null)),
    grants.map((grant) => JSON.stringify(grant)),
  ];
}

export async function loadGrants(db: Queryable, ids: readonly string[]): Promise<Map<string, GrantRecord>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<{ id: string; record: string }>(
    `select id, record from "authorization".grants where id = any($1::text[])`,
    [ids],
  );
  return new Map(rows.map(({ id, record }) => [id, JSON.parse(record)]));
}

/** PostgreSQL gives these codes for a missing view, and for one that this user may not read. */
const VIEW_UNREADABLE = ["42P01", "42501"];

/**
 * Says whose permit has this grant id, from the view that the gate keeps for this purpose. Until the gate is upgraded
 * there is no view, and any id is taken for a permit's, because failing to revoke a real one is the worse mistake.
 */
export async function findPermit(
  db: Queryable,
  id: string,
): Promise<{ agent?: string; proposal_id?: string } | undefined> {
  try {
    const [permit] = await db.query<{ agent: string; proposal_id: string }>(
      "select agent, proposal_id from gate.permits where grant_id = $1::text::uuid",
      [id.slice("grt_".length)],
    );
    return permit;
  } catch (error) {
    if (VIEW_UNREADABLE.includes((error as { code?: string }).code ?? "")) return {};
    throw error;
  }
}

export async function loadHolds(
  db: Queryable,
  digests: readonly string[],
): Promise<{ unconfirmed: Set<string>; fence?: Date }> {
  if (digests.length === 0) return { unconfirmed: new Set() };
  const [row] = await db.query<{ digests: string[]; fence: Date | null }>(
    `select array(select unconfirmed_digest from "authorization".grants where unconfirmed_digest = any($1::text[])) as digests,
       (select max(not_before) from "authorization".fence) as fence`,
    [digests],
  );
  return { unconfirmed: new Set(row?.digests), fence: row?.fence ?? undefined };
}

/** `detailsRemoved` is for retention, which must not find the same rows again. */
export function saveGrants(tx: Transaction, grants: readonly GrantRecord[], { detailsRemoved = false } = {}): void {
  if (grants.length === 0) return;
  tx.write(
    `${INSERT} on conflict (id) do update set unconfirmed_digest = excluded.unconfirmed_digest, due_at = excluded.due_at,
       settled_at = excluded.settled_at, record = excluded.record`,
    asColumns(grants, !detailsRemoved),
  );
}

/** A grant that was revoked before it was issued stays revoked. */
export function insertIssued(tx: Transaction, grants: readonly GrantRecord[]): void {
  if (grants.length > 0) tx.write(`${INSERT} on conflict do nothing`, asColumns(grants, false));
}

export async function dueIds(db: Queryable, now: Date): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `select id from "authorization".grants where due_at <= $1 order by due_at limit ${DUE_BATCH}`,
    [now],
  );
  return rows.map(({ id }) => id);
}

export async function settledBefore(db: Queryable, cutoff: Date): Promise<string[]> {
  const rows = await db.query<{ id: string }>(
    `select id from "authorization".grants where settled_at < $1 limit ${RETENTION_BATCH}`,
    [cutoff],
  );
  return rows.map(({ id }) => id);
}
