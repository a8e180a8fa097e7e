import type { Queryable } from "../../../platform/db/database.js";
import type { GrantUse } from "../../../schemas/grant.js";
import { grantIdOf } from "../../../schemas/ids.js";
import type { CoveredCall } from "../../../schemas/routes/standing.js";
import { toUse } from "../grants/record.js";
import { loadGrants } from "../grants/store.js";
import type { StoredApproval } from "./store.js";

const MAX_LISTED_PROPOSAL_BYTES = 16 * 1024;

/** The gate counts the calls, and publishes them in a view. */
export async function loadCounts(db: Queryable, ids: readonly string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const rows = await db.query<{ id: string; used: number | null }>(
    `select wanted.id, (select number from gate.covered_calls where approval_id = wanted.id order by number desc limit 1) as used
     from unnest($1::text[]) as wanted (id)`,
    [ids],
  );
  return new Map(rows.map(({ id, used }) => [id, used ?? 0]));
}

/** A covered call's grant has no row until it is used, so its approval and its time say what became of it. */
function unrecordedUse(grant_id: string, { ended }: StoredApproval, exp: number, now: Date): GrantUse {
  const expiresAt = new Date(exp * 1000);
  if (ended && new Date(ended.at) < expiresAt) return { grant_id, status: "revoked", by: ended.by, at: ended.at };
  return now < expiresAt
    ? { grant_id, status: "unused", expires_at: expiresAt.toISOString() }
    : { grant_id, status: "lapsed" };
}

export async function loadCalls(
  db: Queryable,
  approval: StoredApproval,
  { after, limit }: { after: number; limit: number },
  now: Date,
): Promise<CoveredCall[]> {
  const rows = await db.query<{
    number: number;
    proposal_id: string;
    at: Date;
    state: string | null;
    proposal: string | null;
  }>(
    `select number, proposal_id, at, state,
       case when octet_length(proposal) <= ${MAX_LISTED_PROPOSAL_BYTES} then proposal end as proposal
     from gate.covered_calls where approval_id = $1 and number > $2::int8 order by number limit $3`,
    [approval.id, after, limit],
  );
  const grants = await loadGrants(
    db,
    rows.map(({ proposal_id }) => grantIdOf(approval.agent, proposal_id)),
  );
  return rows.map(({ number, proposal_id, at, state, proposal }) => {
    const { verdict, permit } = JSON.parse(state ?? "{}");
    const grantId = grantIdOf(approval.agent, proposal_id);
    const grant = grants.get(grantId);
    return {
      number,
      proposal_id,
      at: at.toISOString(),
      operation: verdict?.operation ?? null,
      action: proposal ? JSON.parse(proposal).action : null,
      grant: grant ? toUse(grant) : unrecordedUse(grantId, approval, permit?.exp ?? 0, now),
    };
  });
}
