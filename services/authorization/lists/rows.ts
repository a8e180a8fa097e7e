import type { Queryable } from "../../../platform/db/database.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { GrantUse } from "../../../schemas/grant.js";
import type { Identity } from "../../../schemas/roles.js";
import { grantIdIfAny, toState, viewOf } from "../escalations/view.js";
import { loadGrants } from "../grants/store.js";
import { reviewerOf } from "./filter.js";

/** This is one row of a list. */
export interface Row {
  seq: number;
  escalation: Escalation;
  /** This is the grant that it gave, or the one whose outcome it asks about. */
  grant?: GrantUse;
}

/** Loads, in the order given, those of the rows that the viewer may see. */
export async function loadRows(db: Queryable, viewer: Identity, seqs: readonly number[]): Promise<Row[]> {
  if (seqs.length === 0) return [];
  const stored = await db.query<{ seq: number; raised: string; state: string }>(
    `select seq, raised, state from "authorization".escalations
     where seq = any($1::int8[]) and raised is not null and ($2::text is null or $2 = any(reviewers))
     order by array_position($1::int8[], seq)`,
    [seqs, reviewerOf(viewer)],
  );
  const rows = stored.map((row) => {
    const state = toState(row);
    return { seq: row.seq, state, grantId: state.raised.confirms?.grant_id ?? grantIdIfAny(state) };
  });
  const grants = await loadGrants(
    db,
    rows.flatMap(({ grantId }) => grantId ?? []),
  );
  return rows.map(({ seq, state, grantId = "" }) => ({ seq, escalation: viewOf(state), grant: grants.get(grantId) }));
}
