import type { ServiceContext } from "../../../platform/bus/service.js";
import type { Policy } from "../../../policy/compile.js";
import { reviewToday } from "../../../policy/eligibility.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Escalation } from "../../../schemas/escalation.js";
import { type Identity, sourceOf } from "../../../schemas/roles.js";
import { changeGrants, type GrantStep } from "../grants/ledger.js";
import { reportOutcome } from "../grants/rules.js";

const NOTHING_TO_SETTLE = new Refusal("not_found", "This is no question of whether an action took effect.");

/** An operator may settle any outcome. A reviewer may if the question was put to them, and they could still vote on it. */
export function maySettle(question: Escalation, { role, name }: Identity, policy: Policy): boolean {
  const isAsked = question.reviews.some((review) => reviewToday(policy, question, review).reviewers.includes(name));
  return role === "operator" || (role === "reviewer" && policy.people.has(name) && isAsked);
}

/** Records whether an action took effect. It works after the question has expired, since the action is held until then. */
export async function settle(
  { commit, clock, policy }: ServiceContext,
  question: Escalation,
  result: "succeeded" | "failed",
  by: Identity,
): Promise<Refusal | undefined> {
  if (!question.confirms) return NOTHING_TO_SETTLE;
  if (!maySettle(question, by, policy())) {
    return new Refusal("forbidden", "Only one of this question's reviewers, or an operator, may settle it.");
  }
  const step: GrantStep = {
    id: question.confirms.grant_id,
    rule: (stored, { now }) => (stored ? reportOutcome(stored, { result }, sourceOf(by), now) : NOTHING_TO_SETTLE),
  };
  const [changed] = await commit((tx) => changeGrants(tx, clock, [step]));
  return changed instanceof Refusal ? changed : undefined;
}
