import type { EventData } from "../schemas/events/catalogue.js";
import type { Policy } from "./compile.js";
import { chooseRoutes } from "./routes.js";

/**
 * The people who may mark a spot check: whoever would have been asked, had the clause escalated. The agent's owner is
 * never among them, since they would be rating their own agent.
 */
export function spotCheckReviewers(
  policy: Policy,
  { agent, proposal, verdict, facts }: EventData<"spot-check-requested">,
): string[] {
  const chosen = chooseRoutes(policy, {
    agent,
    action: proposal.action,
    operation: verdict.operation,
    facts: facts?.values,
    reasons: [{ code: "clause_matched", message: "", need: "permission" }],
  });
  const entries = chosen.flatMap(({ route }) => route.tiers.flatMap(({ reviewers }) => reviewers));
  const owner = policy.people.ownerOf(agent);
  return policy.people.named(entries).filter((name) => name !== owner);
}
