import type { ServiceContext } from "../../../platform/bus/service.js";
import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import { Refusal } from "../../../schemas/errors.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import { derivedId } from "../../../schemas/ids.js";
import type { Identity } from "../../../schemas/roles.js";
import type { Finding, SpotCheck } from "../../../schemas/routes/inbox.js";
import type { Page } from "../../../schemas/routes/route.js";

interface Row {
  seq: number;
  requested_at: Date;
  permit: string;
  marked: string | null;
}

function toSpotCheck({ requested_at, permit, marked }: Row): SpotCheck {
  return {
    ...JSON.parse(permit),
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
    `select seq, requested_at, permit, marked from "authorization".spot_checks
     where permit is not null and (marked is null) = $1 and seq > $2 and ($3::text is null or $3 = any(reviewers))
     order by seq limit $4`,
    [status === "open", after, viewer.role === "reviewer" ? viewer.name : null, limit + 1],
  );
  return { items: rows.slice(0, limit).map(toSpotCheck), next: rows.length > limit ? `${rows[limit - 1]?.seq}` : null };
}

async function lockSpotCheck(tx: Queryable, id: string): Promise<SpotCheck | undefined> {
  const [row] = await tx.query<Row>(
    `select seq, requested_at, permit, marked from "authorization".spot_checks
     where id = $1 and permit is not null for update`,
    [id],
  );
  return row && toSpotCheck(row);
}

/** The first finding stands. Its author gets the same answer for sending it again. */
export function markSpotCheck(
  { commit, clock, policy }: Pick<ServiceContext, "commit" | "clock" | "policy">,
  id: string,
  reviewer: string,
  finding: Finding,
): Promise<SpotCheck | Refusal> {
  return commit(async (tx) => {
    const check = await lockSpotCheck(tx, id);
    if (!check) return new Refusal("not_found", "There is no such spot check.");
    if (!check.reviewers.includes(reviewer) || !policy().people.has(reviewer)) {
      return new Refusal("not_a_reviewer", "This spot check is not yours to mark.");
    }
    if (check.marked?.reviewer === reviewer && check.marked.finding === finding.finding) return check;
    if (check.marked) {
      return new Refusal("already_decided", `${check.marked.reviewer} has already marked it ${check.marked.finding}.`);
    }
    const marked = { ...finding, reviewer, at: clock.now().toISOString() };
    tx.write(`update "authorization".spot_checks set marked = $2 where id = $1`, [id, JSON.stringify(marked)]);
    tx.emit({
      name: "spot-check-marked",
      id: derivedId("spot-check-marked", id),
      key: check.agent,
      data: { id, agent: check.agent, proposal_id: check.proposal.id, reviewer, ...finding },
    });
    return { ...check, marked };
  });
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
