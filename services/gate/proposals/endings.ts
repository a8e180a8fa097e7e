import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import { type Entry, hasGrant } from "../history/entry.js";
import { loadEntries, saveEntries } from "../history/store.js";
import { releaseReservations } from "../limits/store.js";
import { isWhole, refOf, type WholeRecord } from "./record.js";
import { endRecords, loadRecords } from "./store.js";

export type EndingEvent = BusEvent<"decision-recorded" | "grant-redeemed" | "grant-revoked">;

function afterEvent(entry: Entry, event: EndingEvent): Entry {
  if (event.name !== "decision-recorded") return { ...entry, grantSpent: true };
  const { status, decision, digest, grant_expires_at } = event.data;
  const settles = decision.option === "took_effect" || decision.option === "no_effect";
  return {
    ...entry,
    status,
    endedAt: decision.at,
    option: decision.option,
    narrowedDigest: entry.confirms || digest === entry.digest ? undefined : digest,
    grantExpiresAt: grant_expires_at,
    confirms: entry.confirms && {
      grantId: entry.confirms.grantId,
      settled: entry.confirms.settled || settles,
      foundDoneAt: decision.option === "took_effect" ? decision.at : entry.confirms.foundDoneAt,
    },
  };
}

/** Applies decisions, and the use of their grants, to proposals, history and limits. The caller has taken the agents' turns. */
export async function applyEndings(
  tx: Commit,
  { waiters }: ServiceContext,
  events: readonly EndingEvent[],
): Promise<void> {
  const decisions = events.filter((event) => event.name === "decision-recorded");
  const [entries, records] = await Promise.all([
    loadEntries(
      tx,
      events.map(({ data }) => data.escalation_id ?? ""),
    ),
    loadRecords(
      tx,
      decisions.map(({ data }) => ({ agent: data.agent, id: data.proposal_id })),
    ),
  ]);
  const changed = new Map<string, Entry>();
  const ended = new Map<string, WholeRecord>();
  for (const event of events) {
    const id = event.data.escalation_id ?? "";
    const entry = changed.get(id) ?? entries.get(id);
    if (!entry) continue;
    if (event.name === "decision-recorded") {
      const record = records.get(refOf({ agent: entry.agent, id: entry.proposalId }));
      if (entry.status !== "pending" || !isWhole(record)) continue;
      const { status, decision, grant, grant_expires_at } = event.data;
      const state = { ...record.state, decision, grant, grant_expires_at };
      ended.set(id, { ...record, status, at: new Date(decision.at), state });
    }
    changed.set(id, afterEvent(entry, event));
  }

  const ids = [...ended.keys()];
  saveEntries(tx, [...changed.values()]);
  endRecords(tx, [...ended.values()]);
  releaseReservations(
    tx,
    ids,
    ids.filter((id) => !hasGrant((changed.get(id) as Entry).status)),
  );
  // Also for a repeat: the replica that committed the decision may have died before it woke anyone.
  tx.afterCommit(() => waiters.wake(decisions.map(({ data }) => data.escalation_id)));
}
