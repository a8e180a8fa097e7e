import type { Transaction } from "../../platform/db/database.js";
import { grantTimes } from "../../platform/keys/signer.js";
import { digestOf, proposalDigest } from "../../policy/digest.js";
import type { RaisedEscalation } from "../../schemas/escalation.js";
import type { EventData } from "../../schemas/events/catalogue.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import type { EscalatingCode } from "../../schemas/reasons.js";
import type { Verdict } from "../../schemas/verdict.js";
import { insertSource } from "./evidence/store.js";
import type { Entry } from "./history/entry.js";
import { saveEntries } from "./history/store.js";
import { subjectOf } from "./history/subject.js";
import { refOf, type WholeRecord } from "./proposals/record.js";
import { insertRecords, loadRecords } from "./proposals/store.js";

const STATUS = { permit: "permitted", deny: "denied", escalate: "pending" } as const;

interface Recovered {
  record: WholeRecord & { proposal: string };
  entry?: Entry;
}

function recordOf(judged: EventData<"action-evaluated">, at: Date): Recovered["record"] {
  const { agent, proposal, digest, verdict, duplicate_of, facts } = judged;
  const { action: _, ...beside } = proposal;
  // The grant may have been used, so it comes back expired.
  const permit = verdict.outcome === "permit" ? grantTimes(at, 0) : undefined;
  return {
    ...{ agent, id: proposal.id, run: proposal.run, status: STATUS[verdict.outcome], at },
    content: digestOf([digest, beside]),
    state: { digest, verdict, duplicate_of, permit, facts },
    proposal: JSON.stringify(proposal),
  };
}

function escalated(raised: RaisedEscalation, at: Date): Recovered {
  const { id, agent, proposal, digest, mandate, report, confirms } = raised;
  const reasons = report.triggers.map(({ type: _, ...reason }) => reason);
  const verdict: Verdict = {
    outcome: "escalate",
    clause: report.clause,
    mandate,
    operation: report.operation,
    reasons,
  };
  // The gate's own question holds the action that it asks about.
  const held = confirms ? { ...proposal, action: report.action ?? undefined } : proposal;
  const entry: Entry = {
    ...subjectOf(agent, held, confirms ? proposalDigest(agent, held) : digest, verdict),
    ...{ id, proposalId: proposal.id, status: "pending", evidenceRounds: raised.evidence_rounds },
    triggers: reasons.flatMap(({ code, repeats, need }) =>
      need ? [{ code: repeats ?? (code as EscalatingCode), need }] : [],
    ),
    confirms: confirms && { grantId: confirms.grant_id, settled: false },
  };
  return { record: recordOf({ agent, proposal, digest, verdict, facts: report.facts ?? undefined }, at), entry };
}

/** An escalation is taken from `escalation-raised` alone, because one that the router never hears of would never end. */
function recoveredFrom({ name, data, time }: BusEvent): Recovered[] {
  if (name === "escalation-raised") return [escalated(data, new Date(time))];
  return name === "action-evaluated" && data.verdict.outcome !== "escalate"
    ? [{ record: recordOf(data, new Date(time)) }]
    : [];
}

/** After a restore, stores the proposals and sources that the gate has published since the backup, so that no id is judged twice. */
export async function recover(tx: Transaction, events: readonly BusEvent[]): Promise<void> {
  for (const { name, data } of events) if (name === "source-registered") await insertSource(tx, data.source);
  const found = events.flatMap(recoveredFrom);
  const known = await loadRecords(
    tx,
    found.map(({ record }) => record),
  );
  for (const { record, entry } of found) {
    if (known.has(refOf(record))) continue;
    known.set(refOf(record), record);
    insertRecords(tx, [record]);
    if (entry) saveEntries(tx, [entry]);
  }
}
