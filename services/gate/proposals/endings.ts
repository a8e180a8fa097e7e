import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import type { Ending } from "../check.js";
import { CHECKS } from "../checks.js";
import { isWhole, refOf, type WholeRecord } from "./record.js";
import { endRecords, loadRecords } from "./store.js";

/** Applies decisions, and the use of grants, to the proposals and to every check. The caller has locked the agents. */
export async function applyEndings(
  tx: Commit,
  { waiters }: ServiceContext,
  events: readonly Ending["event"][],
): Promise<void> {
  const arrivals = events.map((event) => {
    const { agent = "", proposal_id = "", escalation_id = escalationIdOf(agent, proposal_id) } = event.data;
    return { id: escalation_id, event, ref: { agent, id: proposal_id } };
  });
  const ids = arrivals.map(({ id }) => id);
  const refs = arrivals.filter(({ event }) => event.name !== "grant-redeemed").map(({ ref }) => ref);
  const [records, ...appliers] = await Promise.all([
    loadRecords(tx, refs),
    ...CHECKS.map((check) => check.loadForEndings?.(tx, ids)),
  ]);

  const endings: Ending[] = [];
  const decided = new Map<string, WholeRecord>();
  for (const { id, event, ref } of arrivals) {
    const found = decided.get(id) ?? records.get(refOf(ref));
    const record = isWhole(found) ? found : undefined;
    if (event.name === "decision-recorded") {
      if (record?.status !== "pending") continue;
      const { status, decision, grant, grant_expires_at } = event.data;
      const state = { ...record.state, decision, grant, grant_expires_at };
      decided.set(id, { ...record, status, at: new Date(decision.at), state });
    }
    endings.push({ id, event, record });
  }
  endRecords(tx, [...decided.values()]);
  for (const apply of appliers) apply?.(endings);
  // A repeat wakes them too, because the replica that committed the decision may have died before it woke anyone.
  const awaited = arrivals.filter(({ event }) => event.name === "decision-recorded").map(({ id }) => id);
  tx.afterCommit(() => waiters.wake(awaited));
}
