import { AgentFacet } from "../../../schemas/routes/analytics.js";
import { type Series, seriesOf, splitSeries } from "./delta.js";

/** Returns a series for each clause, tool and trigger together with the agent. They follow from the others, so no delta stores them. */
export function agentSeries(accounts: readonly Series[]): Series[] {
  const parts = accounts.map(splitSeries);
  const agent = parts.find(([dimension]) => dimension === "agent")?.[1];
  if (agent === undefined) return [];
  return parts.flatMap(([dimension, key]) => {
    const facet = AgentFacet.options.find((each) => each === dimension);
    return facet ? [seriesOf(`agent_${facet}`, agent, key)] : [];
  });
}

export function allSeries(accounts: readonly Series[]): Series[] {
  return [...accounts, ...agentSeries(accounts)];
}
