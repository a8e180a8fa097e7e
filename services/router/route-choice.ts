import type { Policy } from "../../policy/compile.js";
import { chooseRoutes } from "../../policy/routes.js";
import type { Route } from "../../schemas/config.js";
import type { RaisedEscalation } from "../../schemas/escalation.js";
import { canDecide, type RoutedReview, reviewersIn } from "./review.js";

export function routesFor({ agent, report }: RaisedEscalation, policy: Policy): ReturnType<typeof chooseRoutes> {
  return chooseRoutes(policy, {
    agent,
    action: report.action ?? undefined,
    operation: report.operation,
    facts: report.facts?.values,
    reasons: report.triggers,
  });
}

/** The review's own quorum, waits and number of tiers, with the people of another route, tier by tier. */
function withPeopleOf(route: Route, source: Route): Route {
  const tiers = route.tiers.map((tier, index) => ({
    ...(source.tiers[index] ?? source.tiers.at(-1) ?? tier),
    wait: tier.wait,
  }));
  return { ...route, tiers, allow_self_approval: route.allow_self_approval && source.allow_self_approval };
}

/**
 * A review's route with the people that today's configuration gives it. If those are too few to decide, the last
 * tier gets everyone on that route or, if it was removed, on the route that the escalation would take today.
 */
export function routeToday({ route: given, need }: RoutedReview, escalation: RaisedEscalation, policy: Policy): Route {
  const { people, config } = policy;
  const same = config.routes.find(({ id }) => id === given.id);
  const route = same ? withPeopleOf(given, same) : given;
  const everyone = people.named(reviewersIn(route.tiers), people.ownerOf(escalation.agent));
  if (canDecide(route, [{ reviewers: everyone }], escalation, policy)) return route;
  const more = (same ?? routesFor(escalation, policy).find((choice) => choice.need === need)?.route)?.tiers ?? [];
  const known = reviewersIn(route.tiers);
  const added = reviewersIn(more).filter((entry) => !known.includes(entry));
  const last = route.tiers.length - 1;
  const tiers = route.tiers.map((tier, index) =>
    index < last ? tier : { ...tier, reviewers: [...tier.reviewers, ...added] },
  );
  return { ...route, tiers };
}
