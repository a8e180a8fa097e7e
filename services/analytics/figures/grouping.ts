import type { Queryable } from "../../../platform/db/database.js";
import { AgentFacet, type Facet } from "../../../schemas/routes/analytics.js";
import { type Sums, SumsByKey } from "../counting/sums.js";
import { readSums, type SumsQuery } from "../rollups.js";
import { VERDICTS } from "./figures.js";
import type { Scope } from "./scope.js";

export type GroupReader = (query: Pick<SumsQuery, "keys" | "measures">) => Promise<SumsByKey>;

/** Returns a reader of the scope's sums for each key of a facet, if such sums are kept. */
export function groupReader(
  db: Queryable,
  { range, dimension, keys: [agent] }: Scope,
  by: Facet,
): GroupReader | undefined {
  if (dimension === "all") return (query) => readSums(db, { ...query, range, dimension: by });
  const facet = AgentFacet.safeParse(by).data;
  if (dimension !== "agent" || !facet) return undefined;
  const keyPrefix = `${agent}\t`;
  return async ({ measures, keys }) => {
    const query = { range, measures, keyPrefix, keys: keys?.map((key) => keyPrefix + key) };
    const sums = await readSums(db, { ...query, dimension: `agent_${facet}` });
    return new SumsByKey([...sums].map(([key, each]) => [key.slice(keyPrefix.length), each]));
  };
}

/** Counts an agent's proposals that are in none of its groups. Each has one tool, so those groups show how many are. */
export async function ungroupedCount(db: Queryable, scope: Scope, totals: Sums): Promise<number> {
  const tools = (await groupReader(db, scope, "tool")?.({ measures: VERDICTS })) ?? [];
  const grouped = [...tools].reduce((sum, [, each]) => sum + each.count(...VERDICTS), 0);
  // Proposals that arrived after the totals were read would make it negative.
  return Math.max(0, totals.count(...VERDICTS) - grouped);
}
