import type { Check, LoadedCheck } from "../check.js";
import { withStanding } from "./rules.js";
import { type CoveredCall, loadApprovals, removeOldCalls, saveCalls } from "./store.js";

/**
 * Permits the calls that a standing approval covers, and counts them. An approval belongs to one agent, so that agent's
 * lock keeps the count exact across replicas.
 */
export const standing: Check = {
  onlyEscalations: true,

  async load(tx, { now, candidates }): Promise<LoadedCheck> {
    const agents = candidates.flatMap(({ offer }) => offer?.agent ?? []);
    const held = await loadApprovals(tx, agents, now);
    const calls: CoveredCall[] = [];
    return {
      decide: (candidate, ruling) => withStanding(candidate, ruling, held, now),
      record({ agent, id: proposalId }, { verdict }): void {
        if (verdict.outcome !== "permit") return;
        for (const approval of held.filter(({ id }) => verdict.standing_approvals?.some((each) => each.id === id))) {
          approval.used += 1;
          calls.push({ id: approval.id, number: approval.used, agent, proposalId, until: approval.until });
        }
      },
      save: () => saveCalls(tx, calls, now),
    };
  },

  removeOld: removeOldCalls,
};
