import type { Transaction } from "../../platform/db/database.js";
import { lock } from "../../platform/db/locks.js";
import { type CompiledMandate, mandateFor, type Policy } from "../../policy/compile.js";

const spansAgents = new WeakMap<CompiledMandate, boolean>();

function sharesAnything(mandate: CompiledMandate): boolean {
  let shares = spansAgents.get(mandate);
  if (shares === undefined) {
    const limits = mandate.source.clauses.flatMap(({ limit }) => limit ?? []);
    shares = mandate.sharedHistory || limits.some(({ by = "agent" }) => by !== "agent");
    spansAgents.set(mandate, shares);
  }
  return shares;
}

/**
 * Whatever reads or changes an agent's history or limits takes its turn first, and its whole mandate's where agents
 * share either. Once a transaction, before anything else, so that no two can wait for each other.
 */
export function takeTurns(tx: Transaction, policy: Policy, agents: Iterable<string>): void {
  const names = [...new Set(agents)].flatMap((agent) => {
    const mandate = mandateFor(policy, agent);
    return mandate && sharesAnything(mandate) ? [agent, `mandate:${mandate.ref.id}`] : [agent];
  });
  lock(tx, "history", names);
}
