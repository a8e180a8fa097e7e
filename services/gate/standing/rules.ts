import { approversStand } from "../../../policy/standing/approvers.js";
import { covering } from "../../../policy/standing/cover.js";
import { isClausesNeed } from "../../../policy/standing/offer.js";
import { durationMs } from "../../../schemas/primitives.js";
import type { Reason } from "../../../schemas/reasons.js";
import type { Ruling } from "../check.js";
import type { Entry } from "../history/entry.js";
import type { Candidate } from "../proposals/candidate.js";
import type { HeldApproval } from "./store.js";

/**
 * A try that ended with no grant sends later ones back to a person. An approval answers that only if it was given for a
 * later try at the same thing, whose reviewers were told of the earlier one.
 */
function answers(approval: HeldApproval, { id, triggers, confirms }: Entry): boolean {
  return !confirms && triggers.every(isClausesNeed) && approval.follows?.includes(id) === true;
}

function coveredReason({ id, approvers, until, used, count }: HeldApproval): Reason {
  const place = count === undefined ? "" : ` This is call ${used + 1} of ${count}.`;
  const message = `${approvers.join(" and ")} allowed calls like this until ${until} (${id}).${place}`;
  return { code: "standing_approval", message };
}

/** Turns an escalation into a permit if nothing but its clauses ask, and these approvals cover all that they ask. */
export function withStanding(candidate: Candidate, ruling: Ruling, held: readonly HeldApproval[], now: Date): Ruling {
  const { offer, policy, proposal } = candidate;
  const { verdict, follows = [] } = ruling;
  const isAnswerable = (reason: Reason): boolean => isClausesNeed(reason) || reason.code === "follows_escalation";
  if (!offer || verdict.outcome !== "escalate" || ruling.held) return ruling;
  if (verdict.reasons.some((reason) => reason.need && !isAnswerable(reason))) return ruling;
  const usable = held.filter(
    (approval) =>
      approval.agent === offer.agent &&
      follows.every((entry) => answers(approval, entry)) &&
      approversStand(policy, approval, proposal.on_behalf_of),
  );
  const picked = covering(offer, usable, now);
  if (!picked) return ruling;

  const { routes, settings } = policy.config;
  const ttls = routes.flatMap(({ id, grant_ttl }) =>
    offer.routes.includes(id) ? (grant_ttl ?? settings.grant_ttl) : [],
  );
  const timesLeft = picked.map(({ until }) => Date.parse(until) - now.getTime());
  return {
    ...ruling,
    grantTtlMs: Math.min(...ttls.map(durationMs), ...timesLeft),
    verdict: {
      ...verdict,
      outcome: "permit",
      reasons: [...picked.map(coveredReason), ...verdict.reasons.filter(({ need }) => !need)],
      standing_approvals: picked.map(({ id, escalation_id, approvers }) => ({ id, escalation_id, approvers })),
    },
  };
}
