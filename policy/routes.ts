import Big from "big.js";
import type { Route } from "../schemas/config.js";
import type { JsonObject } from "../schemas/primitives.js";
import type { Action } from "../schemas/proposal.js";
import type { Need, Reason } from "../schemas/reasons.js";
import type { Operation } from "../schemas/verdict.js";
import { compileExpression, type Expression } from "./cel.js";
import { anyVerb } from "./clause.js";
import type { Policy } from "./compile.js";
import { actionVariables, conditionResult, conditionVariables } from "./condition.js";
import { anyGlob, type TextTest } from "./glob.js";

export interface CompiledRoute {
  source: Route;
  agents?: TextTest;
  verbs?: TextTest;
  when?: Expression;
}

export interface RoutingRequest {
  agent: string;
  action?: Action;
  operation: Operation | null;
  facts?: JsonObject;
  reasons: readonly Reason[];
}

/** A route that may or may not apply is added and matching goes on, so doubt never takes a review away. */
type Fit = "yes" | "no" | "unsure";

export function compileRoute(source: Route): CompiledRoute {
  const { agents, verb, when } = source.match ?? {};
  return {
    source,
    agents: agents && anyGlob(agents),
    verbs: verb && anyVerb(verb),
    when: when === undefined ? undefined : compileExpression(when),
  };
}

/** The reviews that an escalation needs: one for each distinct need and route. */
export function chooseRoutes(policy: Policy, request: RoutingRequest): { need: Need; route: Route }[] {
  const reviews: { need: Need; route: Route }[] = [];
  const fits = new Map<CompiledRoute, Fit>();
  for (const { need, code, repeats } of request.reasons) {
    if (!need) continue;
    for (const compiled of policy.routes) {
      const route = compiled.source;
      if (route.match?.need?.includes(need) === false) continue;
      if (route.match?.trigger?.some((trigger) => trigger === code || trigger === repeats) === false) continue;
      const fit = fits.get(compiled) ?? actionFit(policy, compiled, request);
      fits.set(compiled, fit);
      if (fit === "no") continue;
      if (!reviews.some((review) => review.need === need && review.route === route)) reviews.push({ need, route });
      if (fit === "yes") break;
    }
  }
  return reviews;
}

function actionFit(policy: Policy, { source, agents, verbs, when }: CompiledRoute, request: RoutingRequest): Fit {
  const { agent, action, operation, facts } = request;
  const { kind, min_amount } = source.match ?? {};
  if (agents && !agents(agent)) return "no";
  if (kind && !(operation && kind.includes(operation.kind))) return "no";
  if (verbs && !(operation && verbs(operation.verb))) return "no";
  const fit = min_amount ? amountFit(policy, min_amount, request) : "yes";
  if (fit === "no" || !when) return fit;
  const result = conditionResult(when, conditionVariables(actionVariables(action, facts), agent, operation));
  if (result === false) return "no";
  return result === true ? fit : "unsure";
}

/** Leaving the amount out, or naming a currency that no route prices, must not be a way round the stricter route. */
function amountFit(
  { catalogue, routes }: Policy,
  least: { value: string | number; currency: string },
  { action, operation }: RoutingRequest,
): Fit {
  const amount = operation?.amount;
  if (!amount) return action && "tool" in action && catalogue.tools.closest(action.tool)?.amount ? "unsure" : "no";
  if (amount.currency === least.currency) return new Big(amount.value).gte(least.value) ? "yes" : "no";
  const isPriced = routes.some(
    ({ source }) => amount.currency && source.match?.min_amount?.currency === amount.currency,
  );
  return isPriced ? "no" : "unsure";
}
