import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import { RETENTION_BATCH } from "../../../platform/db/retention.js";
import type { StandingApproval } from "../../../schemas/standing.js";

export type HeldApproval = StandingApproval & { used: number };

export interface CoveredCall {
  id: string;
  number: number;
  agent: string;
  proposalId: string;
  until: string;
}

/**
 * The gate keeps no copy of the approvals. An event could lag behind a revocation for as long as the bus is down, so it
 * reads the view that authorization publishes.
 */
export async function loadApprovals(db: Queryable, agents: readonly string[], now: Date): Promise<HeldApproval[]> {
  if (agents.length === 0) return [];
  const rows = await db.query<{ approval: string; used: number }>(
    "select approval, used from gate.standing_approvals($1::text[], $2::timestamptz)",
    [[...new Set(agents)], now],
  );
  return rows.map(({ approval, used }) => ({ ...JSON.parse(approval), used }));
}

export function saveCalls(tx: Transaction, calls: readonly CoveredCall[], now: Date): void {
  if (calls.length === 0) return;
  tx.write(
    `insert into gate.standing_calls (approval_id, number, agent, proposal_id, approval_until, at)
     select *, $6::timestamptz from unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::timestamptz[])`,
    [...columns(calls, "id", "number", "agent", "proposalId", "until"), now],
  );
}

/** The calls are the count, so they stay for as long as their approval could cover another. */
export async function removeOldCalls(db: Queryable, cutoff: Date): Promise<number> {
  const rows = await db.query(
    `delete from gate.standing_calls
     where ctid = any(array(select ctid from gate.standing_calls where approval_until < $1 limit ${RETENTION_BATCH}))
     returning 1`,
    [cutoff],
  );
  return rows.length;
}
