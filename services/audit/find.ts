import type { Queryable } from "../../platform/db/database.js";
import { toPage } from "../../platform/http/paging.js";
import type { Finding } from "../../schemas/audit.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import type { Page } from "../../schemas/routes/route.js";
import { eventsIn } from "./story.js";
import { idSubject, proposalOf, textTerm } from "./subjects.js";

function whatHappened({ name, data }: BusEvent): string {
  if (name === "action-evaluated")
    return `${data.verdict.operation?.verb ?? "question"}: ${data.verdict.watched ? "watched" : data.verdict.outcome}`;
  if (name === "decision-recorded") return data.status;
  if (name === "outcome-reported") return data.result;
  return name === "grant-redeemed" ? "redeemed" : "revoked";
}

function findingsOf(event: BusEvent): Finding[] {
  const proposal = proposalOf(event);
  if (!proposal) return [];
  const { name, time } = event;
  return [{ agent: proposal.agent, proposal_id: proposal.id, time, event: name, what: whatHappened(event) }];
}

/** `text` is a whole target, counterparty or reference, or the id of an escalation, a grant or a standing approval. */
export async function find(db: Queryable, text: string, after: number, limit: number): Promise<Page<Finding>> {
  const rows = await db.query<{ seq: number; body: string | null }>(
    `select seq, body from audit.events where seq = any(
       array(select seq from audit.terms where term = $1 and seq > $3 order by seq limit $4) ||
       array(select seq from audit.events where subject = $2 and seq + 0 > $3
             and name in ('action-evaluated', 'grant-redeemed', 'grant-revoked'))
     ) order by seq limit $4`,
    [textTerm(text), idSubject(text), after, limit + 1],
  );
  const { items, next } = toPage(rows, limit, (row) => row);
  return { items: eventsIn(items).flatMap(findingsOf), next };
}
