import type { Queryable } from "../../../platform/db/database.js";
import type { Policy } from "../../../policy/compile.js";
import { factsKey } from "../../../policy/evaluate.js";
import type { Facts } from "../../../schemas/evidence.js";
import type { Proposal } from "../../../schemas/proposal.js";
import { type FindSource, loadFacts, loadSources } from "./store.js";

export interface Evidence {
  /** For each proposal, in order. */
  facts: (Facts | undefined)[];
  findSource: FindSource;
}

/** The facts and the sources that these proposals name. Most name none, and then nothing is read. */
export async function loadEvidence(
  db: Queryable,
  policy: Policy,
  proposals: readonly Proposal[],
  now: Date,
): Promise<Evidence> {
  const keys = proposals.map(({ action }) => factsKey(policy, action));
  const cited = proposals.flatMap(({ claims = [] }) => claims.flatMap(({ sources = [] }) => sources));
  const [facts, findSource] = await Promise.all([
    loadFacts(
      db,
      keys.filter((key) => key !== undefined),
      now,
    ),
    loadSources(db, cited, now),
  ]);
  return { facts: keys.map((key) => (key === undefined ? undefined : facts.get(key))), findSource };
}
