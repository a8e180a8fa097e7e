import type { Policy } from "../../../policy/compile.js";
import { entitled } from "../../../policy/eligibility.js";
import type { Review } from "../../../schemas/escalation.js";
import { canHandOver, type EscalationState, hasPassed, reviewersOf } from "./state.js";

/** For this long after a delivery has failed for good, the router may be handing over because of it. */
const FAILURE_IS_RECENT_MS = 10_000;

function isHandOverDue(state: EscalationState, review: Review, now: Date): boolean {
  const tier = review.tiers.at(-1);
  if (!tier || !canHandOver(state, review)) return false;
  const failed = state.deliveryFailed;
  if (
    failed &&
    tier.reviewers.includes(failed.reviewer) &&
    now.getTime() - Date.parse(failed.at) < FAILURE_IS_RECENT_MS
  )
    return true;
  return new Date(tier.ends_at) <= now || tier.reviewers.some((reviewer) => hasPassed(state, review, reviewer));
}

/**
 * Others can hear of a snapshot before this service does. This says how likely it is that one is on its way which asks
 * one of these people: "likely" if there is a sign of it, and "possible" if they are only in a later tier.
 */
export function chanceOfBeingAsked(
  state: EscalationState,
  names: readonly string[],
  { people, config }: Policy,
  now: Date,
): "likely" | "possible" | "none" {
  const asked = reviewersOf(state);
  const newcomers = names.filter((name) => !asked.includes(name));
  if (state.status !== "pending" || newcomers.length === 0) return "none";
  const { agent } = state.raised;
  const hasNewcomer = (list: string[]): boolean => list.some((name) => newcomers.includes(name));
  const chances = state.reviews.map((review) => {
    const due = isHandOverDue(state, review, now);
    const tiers = config.routes.find(({ id }) => id === review.route)?.tiers.map(({ reviewers }) => reviewers);
    if (!tiers) return due ? "likely" : "possible";
    if (!hasNewcomer(entitled(people, tiers.flat(), agent))) return "none";
    const reached = people.named(tiers.slice(0, review.tiers.length).flat(), people.ownerOf(agent));
    return due || hasNewcomer(people.present(reached, now)) ? "likely" : "possible";
  });
  return (["likely", "possible"] as const).find((chance) => chances.includes(chance)) ?? "none";
}
