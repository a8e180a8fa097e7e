import type { Escalation } from "../../schemas/escalation.js";
import type { Identity } from "../../schemas/roles.js";

/** These only decide what a page offers. The authorization service checks each vote for itself. */
export interface ViewerPermissions {
  mayVote: boolean;
  /** The agent acts for them in every review that they are in. */
  actsForViewer: boolean;
  /** Their approval would count toward a review that still needs one. */
  mayApprove: boolean;
  hasApproved: boolean;
  mayPass: boolean;
}

export function permissionsOf({ reviews, status, votes }: Escalation, { role, name }: Identity): ViewerPermissions {
  const theirs =
    role === "reviewer" && status === "pending" ? reviews.filter(({ reviewers }) => reviewers.includes(name)) : [];
  const unmet = theirs.filter(({ approvers, quorum }) => approvers.length < quorum);
  const open = unmet.filter(({ approvers }) => !approvers.includes(name));
  const passed = votes.flatMap((vote) => (vote.reviewer === name && vote.disposition === "pass" ? vote.reviews : []));
  return {
    mayVote: theirs.length > 0,
    actsForViewer: theirs.length > 0 && theirs.every(({ may_not_approve }) => may_not_approve.includes(name)),
    mayApprove: open.some(({ may_not_approve }) => !may_not_approve.includes(name)),
    hasApproved: theirs.some(({ approvers }) => approvers.includes(name)),
    mayPass: unmet.some(
      ({ id, tiers, tiers_left }) => tiers_left > 0 && !passed.includes(id) && tiers.at(-1)?.reviewers.includes(name),
    ),
  };
}

export function mayRevoke({ grant, decision }: Escalation, { role, name }: Identity): boolean {
  return (
    grant?.status === "unused" && (role === "operator" || (role === "reviewer" && decision?.by.includes(name) === true))
  );
}
