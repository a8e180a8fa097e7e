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
 * A transaction that reads or changes an agent's history or limits locks that agent, and its mandate where agents share
 * either. It does so once, before any other lock, so that no two transactions can wait for each other.
 */
export function lockAgents(tx: Transaction, policy: Policy, agents: Iterable<string>): void {
  const names = [...new Set(agents)].flatMap((agent) => {
    const mandate = mandateFor(policy, agent);
    return mandate && sharesAnything(mandate) ? [agent, `mandate:${mandate.ref.id}`] : [agent];
  });
  lock(tx, "history", names);
}
