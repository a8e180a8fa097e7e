import type { Policy } from "../../policy/compile.js";
import { namedReviewers, ownerOf } from "../../policy/people.js";
import { chooseRoutes } from "../../policy/routes.js";
import type { BusEvent, NewEvent } from "../../schemas/events/envelope.js";

/** A spot check goes to whoever would have been asked, had the clause escalated. Nobody is notified. */
export function routeSpotCheck({ data, traceparent }: BusEvent<"spot-check-requested">, policy: Policy): NewEvent {
  const { agent, proposal, verdict, facts } = data;
  const chosen = chooseRoutes(policy, {
    agent,
    action: proposal.action,
    operation: verdict.operation,
    facts: facts?.values,
    reasons: [{ code: "clause_matched", message: "", need: "permission" }],
  });
  const names = chosen.flatMap(({ route }) => route.tiers.flatMap(({ reviewers }) => reviewers));
  const reviewers = namedReviewers(policy, names, ownerOf(policy, agent));
  return { name: "spot-check-routed", id: data.id, key: agent, traceparent, data: { ...data, reviewers } };
}
