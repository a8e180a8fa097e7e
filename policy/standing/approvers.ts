import type { StandingApproval, StandingEnd } from "../../schemas/standing.js";
import { mandateFor, type Policy } from "../compile.js";
import { entitled, selfApprovers } from "../eligibility.js";

/** Says whether those who gave an approval could give it today, for a call that is made for `onBehalfOf`. */
export function approversStand(
  { people, config }: Policy,
  { agent, approvers: everyone, reviews }: StandingApproval,
  onBehalfOf?: string,
): boolean {
  const call = { agent, proposal: { action: true, on_behalf_of: onBehalfOf } };
  return (
    everyone.every((name) => people.has(name)) &&
    reviews.every(({ route: id, approvers }) => {
      const route = config.routes.find((each) => each.id === id);
      if (!route || approvers.length < route.quorum) return false;
      const entries = route.tiers.flatMap(({ reviewers }) => reviewers);
      const mayVote = entitled(people, entries, agent);
      const barred = selfApprovers(people, call, { ...route, reviewers: approvers, entries });
      return barred.length === 0 && approvers.every((name) => mayVote.includes(name));
    })
  );
}

/** Says why today's configuration ends an approval, if it does. */
export function endedByPolicy(policy: Policy, approval: StandingApproval): StandingEnd["reason"] | undefined {
  if (mandateFor(policy, approval.agent)?.ref.version !== approval.mandate.version) return "mandate_changed";
  return approversStand(policy, approval) ? undefined : "approvers_changed";
}
