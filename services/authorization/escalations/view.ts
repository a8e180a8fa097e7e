import type { Policy } from "../../../policy/compile.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { GrantUse } from "../../../schemas/grant.js";
import { grantIdOf } from "../../../schemas/ids.js";
import type { Identity } from "../../../schemas/roles.js";
import { approversOf, currentAction, currentDigest, deadlineOf, type EscalationState } from "./state.js";

export function toState(row: { raised: string; state: string }): EscalationState {
  return { ...JSON.parse(row.state), raised: JSON.parse(row.raised) };
}

export function viewOf(state: EscalationState, grant?: GrantUse): Escalation {
  const { raised, status, reviews, votes, narrowed, decision } = state;
  return {
    ...raised,
    status,
    digest: currentDigest(state),
    action: currentAction(state) ?? null,
    operation: narrowed?.operation ?? raised.report.operation,
    reviews: reviews.map((review) => ({ ...review, approvers: approversOf(state, review) })),
    votes,
    decision,
    grant,
    expires_at: deadlineOf(state).toISOString(),
  };
}

export function grantIdIfAny({ status, raised }: EscalationState): string | undefined {
  return status === "approved" || status === "narrowed" ? grantIdOf(raised.agent, raised.proposal.id) : undefined;
}

/** The reviewers whose escalations this viewer may see. Operators and auditors see all, and have no list. */
export function visibleReviewers({ role, name }: Identity, policy: Policy): string[] | undefined {
  if (role === "operator" || role === "auditor") return undefined;
  if (role === "notifier") return policy.people.servedBy(name);
  return role === "reviewer" && policy.people.has(name) ? [name] : [];
}
