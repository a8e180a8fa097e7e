import type { Commit } from "../../../platform/bus/service.js";
import type { Clock } from "../../../platform/db/clock.js";
import { lock } from "../../../platform/db/locks.js";
import { liveScopes } from "../../../platform/stops/store.js";
import { Refusal } from "../../../schemas/errors.js";
import { loadApprovals } from "../standing/store.js";
import type { GrantRecord } from "./record.js";
import type { Change, GrantContext } from "./rules.js";
import { loadGrants, loadHolds, saveGrants } from "./store.js";

/** A step changes one grant. With `digest`, its rule is also told whether that action is held. */
export interface GrantStep {
  id: string;
  digest?: string;
  /** Its rule is given these standing approvals. */
  approvalIds?: readonly string[];
  rule(stored: GrantRecord | undefined, grantContext: GrantContext): Change | Refusal;
}

/** Runs the steps one after another under the grants' locks, which is why a grant is redeemed once. */
export async function changeGrants(
  tx: Commit,
  clock: Clock,
  steps: readonly GrantStep[],
): Promise<(GrantRecord | Refusal)[]> {
  const ids = steps.map(({ id }) => id);
  lock(tx, "grants", ids);
  const [grants, stops, { unconfirmed, fence }, approvals] = await Promise.all([
    loadGrants(tx, ids),
    steps.some(({ digest }) => digest) ? liveScopes(tx) : [],
    loadHolds(
      tx,
      steps.flatMap(({ digest }) => digest ?? []),
    ),
    loadApprovals(
      tx,
      steps.flatMap(({ approvalIds }) => approvalIds ?? []),
    ),
  ]);
  const grantContext = { now: clock.now(), stops, unconfirmed, fence, approvals };
  const changed = new Map<string, GrantRecord>();
  const results = steps.map(({ id, rule }) => {
    const change = rule(changed.get(id) ?? grants.get(id), grantContext);
    if (change instanceof Refusal) return change;
    const { grant, events } = change;
    if (events.length > 0) changed.set(id, grant);
    if (grant.outcome?.result === "unknown" && grant.claims && !grant.claims.watched)
      unconfirmed.add(grant.claims.digest);
    tx.emit(...events);
    return grant;
  });
  saveGrants(tx, [...changed.values()]);
  return results;
}
