import type { ServiceContext } from "../../../platform/bus/service.js";
import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import { toPage } from "../../../platform/http/paging.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { Identity } from "../../../schemas/roles.js";
import type { SpotCheck } from "../../../schemas/routes/inbox.js";
import type { Page } from "../../../schemas/routes/route.js";

const SELECT = `select seq, reviewers, requested_at, permit, marked from "authorization".spot_checks`;

interface Row {
  seq: number;
  reviewers: string[];
  requested_at: Date;
  permit: string;
  marked: string | null;
}

function toSpotCheck({ reviewers, requested_at, permit, marked }: Row): SpotCheck {
  return {
    ...JSON.parse(permit),
    reviewers,
    requested_at: requested_at.toISOString(),
    marked: marked ? JSON.parse(marked) : undefined,
  };
}

export function storeSpotChecks(tx: Transaction, events: readonly BusEvent<"spot-check-routed">[]): void {
  if (events.length === 0) return;
  const rows = events.map(({ time, data }) => ({
    id: data.id,
    // A name holds no space.
    reviewers: data.reviewers.join(" "),
    time,
    permit: JSON.stringify(data),
  }));
  tx.write(
    `insert into "authorization".spot_checks (id, reviewers, requested_at, permit)
     select id, string_to_array(reviewers, ' '), at, permit
     from unnest($1::text[], $2::text[], $3::timestamptz[], $4::text[]) as given (id, reviewers, at, permit)
     on conflict do nothing`,
    columns(rows, "id", "reviewers", "time", "permit"),
  );
}

export async function listSpotChecks(
  { db, policy }: Pick<ServiceContext, "db" | "policy">,
  viewer: Identity,
  { status, after = "0", limit }: { status: "open" | "marked"; after?: string; limit: number },
): Promise<Page<SpotCheck>> {
  if (viewer.role === "reviewer" && !policy().people.has(viewer.name)) return { items: [], next: null };
  const rows = await db.query<Row>(
    `${SELECT}
     where permit is not null and (marked is null) = $1 and seq > $2 and ($3::text is null or $3 = any(reviewers))
     order by seq limit $4`,
    [status === "open", after, viewer.role === "reviewer" ? viewer.name : null, limit + 1],
  );
  return toPage(rows, limit, toSpotCheck);
}

/** Lists the permits that were found wrong, newest first. */
export async function listFoundWrong(
  db: Queryable,
  viewer: Identity,
  { after, limit }: { after?: string; limit: number },
): Promise<Page<SpotCheck>> {
  // A comment may hold what jsonb refuses, and its quotes are escaped, so the text is searched.
  const rows = await db.query<Row>(
    `${SELECT}
     where permit is not null and (marked is null) = false and marked like '%"finding":"wrong"%'
       and ($1::int8 is null or seq < $1) and ($2::text is null or $2 = any(reviewers))
     order by seq desc limit $3`,
    [after ?? null, viewer.role === "reviewer" ? viewer.name : null, limit + 1],
  );
  return toPage(rows, limit, toSpotCheck);
}

export async function lockSpotCheck(tx: Queryable, id: string): Promise<SpotCheck | undefined> {
  const [row] = await tx.query<Row>(
    `${SELECT}
     where id = $1 and permit is not null for update`,
    [id],
  );
  return row && toSpotCheck(row);
}

export function saveMark(tx: Transaction, { id, reviewers, marked }: SpotCheck): void {
  tx.write(`update "authorization".spot_checks set reviewers = $2, marked = $3 where id = $1`, [
    id,
    reviewers,
    JSON.stringify(marked),
  ]);
}

export async function openSpotChecksAfter(
  db: Queryable,
  seq: number,
  limit: number,
): Promise<{ seq: number; check: SpotCheck }[]> {
  const rows = await db.query<Row>(
    `${SELECT} where permit is not null and (marked is null) = true and seq > $1 order by seq limit $2`,
    [seq, limit],
  );
  return rows.map((row) => ({ seq: row.seq, check: toSpotCheck(row) }));
}

export async function saveReviewers(db: Queryable, id: string, reviewers: readonly string[]): Promise<void> {
  await db.query(`update "authorization".spot_checks set reviewers = $2 where id = $1 and marked is null`, [
    id,
    reviewers,
  ]);
}

/** Returns true if there may be more to remove. */
export async function removeOldSpotChecks(db: Queryable, cutoff: Date): Promise<boolean> {
  const removed = await db.query(
    `update "authorization".spot_checks set permit = null, marked = null where id = any(array(
       select id from "authorization".spot_checks where permit is not null and requested_at < $1
       limit ${RETENTION_BATCH} for update skip locked
     )) returning 1`,
    [cutoff],
  );
  return removed.length === RETENTION_BATCH;
}
