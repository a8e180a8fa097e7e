import type { Commit } from "../../../platform/bus/service.js";
import type { Policy } from "../../../policy/compile.js";
import type { EscalationState } from "../escalations/state.js";
import { afterRejection, asOfToday, endedEvents, sharedMandate } from "./ending.js";
import { lockOpenOf, type StoredApproval, saveApprovals } from "./store.js";

/** To stop the run is to reject its call, and more. */
function isRejection({ status, decision, raised }: EscalationState): boolean {
  return raised.proposal.action !== undefined && (status === "rejected" || decision?.option === "stop");
}

/** Stores the standing approvals that these decisions give and applies their rejections, in order, in the same commit. */
export async function applyDecisions(
  tx: Commit,
  decided: readonly EscalationState[],
  policy: Policy,
  now: Date,
): Promise<void> {
  const rejected = decided.filter(isRejection).map(({ raised }) => raised);
  const agents = rejected.map(({ agent }) => agent);
  const mandateIds = rejected.flatMap((raised) => sharedMandate(raised, policy) ?? []);
  const stored = rejected.length > 0 ? await lockOpenOf(tx, agents, mandateIds, now) : [];
  const open = new Map(stored.map((approval) => [approval.id, approval]));
  const changed = new Map<string, StoredApproval>();
  for (const state of decided) {
    const { by = [], standing = [] } = state.decision ?? {};
    const end = { reason: "rejection", by: `reviewer:${by[0]}`, at: now.toISOString() } as const;
    const changes = isRejection(state)
      ? afterRejection([...open.values()], state.raised, end, policy)
      : // An earlier approver may have been removed while the escalation was pending.
        standing.map((approval) => asOfToday(approval, policy, now));
    for (const approval of changes) {
      open.set(approval.id, approval);
      changed.set(approval.id, approval);
    }
  }
  saveApprovals(tx, [...changed.values()]);
  tx.emit(...endedEvents([...changed.values()]));
}
