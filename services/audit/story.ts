import type { Queryable } from "../../platform/db/database.js";
import { type AuditEvent, type Explanation, type Story, toAuditEvent, toBusEvent } from "../../schemas/audit.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { escalationIdOf, grantIdOf } from "../../schemas/ids.js";
import { inCausalOrder } from "./order.js";
import { confirmationTerm, idSubject, mandateSubject, sourceSubject } from "./subjects.js";

const MAX_STORY_EVENTS = 1000;

interface Stored {
  body: string | null;
}

export function eventsIn(rows: readonly Stored[]): BusEvent[] {
  return rows.flatMap(({ body }) => (body && toBusEvent(JSON.parse(body))) || []);
}

/** Returns a proposal's events, or nothing if the audit has none. */
export async function storyOf(db: Queryable, agent: string, id: string): Promise<Story | undefined> {
  const grantId = grantIdOf(agent, id);
  // Outsiders can cause any number of refusals and notifications, so those are the first to be left out.
  const rows = await db.query<Stored & { total: number }>(
    `select body, count(*) over () as total from audit.events
     where subject = any($1::uuid[] || array(select subject from audit.terms join audit.events using (seq) where term = $2))
     order by name ~ '-(refused|submitted|sent|failed)$', seq limit ${MAX_STORY_EVENTS}`,
    [[escalationIdOf(agent, id), grantId].map(idSubject), confirmationTerm(grantId)],
  );
  if (!rows[0]) return undefined;
  const items = inCausalOrder(eventsIn(rows)).map(toAuditEvent);
  return { items, omitted: rows[0].total - items.length || undefined };
}

/** The teams and tools can change while a mandate's version stays, so the latest load before the verdict is the one. */
async function mandateAt(db: Queryable, events: readonly BusEvent[]): Promise<AuditEvent | null> {
  const evaluated = events.find((event) => event.name === "action-evaluated");
  if (!evaluated?.data.verdict.mandate) return null;
  const [row] = await db.query<{ body: string }>(
    "select body from audit.events where subject = $1 order by time_ms > $2, abs(time_ms - $2), seq desc limit 1",
    [mandateSubject(evaluated.data.verdict.mandate), Date.parse(evaluated.time)],
  );
  return row ? JSON.parse(row.body) : null;
}

function citations({ name, data }: BusEvent): { source_id: string; version: string }[] {
  if (name === "action-evaluated") return (data.proposal.claims ?? []).flatMap(({ sources }) => sources ?? []);
  return name === "vote-recorded" ? (data.sources ?? []) : [];
}

/** Leads from a covered call to the people who allowed it: their votes, the decision, and the end if there was one. */
async function standingOf(db: Queryable, events: readonly BusEvent[]): Promise<AuditEvent[] | undefined> {
  const covering = events.find((event) => event.name === "action-evaluated")?.data.verdict.standing_approvals;
  if (!covering) return undefined;
  const rows = await db.query<Stored>(
    `select body from audit.events
     where subject = any($1::uuid[]) and name in ('vote-recorded', 'decision-recorded', 'standing-approval-ended')`,
    [covering.map(({ escalation_id }) => idSubject(escalation_id))],
  );
  const found = eventsIn(rows).filter(
    ({ name, data }) => name !== "standing-approval-ended" || covering.some(({ id }) => id === data.id),
  );
  return inCausalOrder(found).map(toAuditEvent);
}

export async function explanationOf(db: Queryable, story: Story): Promise<Explanation> {
  const events = story.items.flatMap((item) => toBusEvent(item) ?? []);
  const sources = await db.query<{ body: string }>(
    "select body from audit.events where subject = any($1::uuid[]) and body is not null order by seq",
    [events.flatMap(citations).map(sourceSubject)],
  );
  return {
    ...story,
    standing: await standingOf(db, events),
    mandate: await mandateAt(db, events),
    sources: sources.map(({ body }) => JSON.parse(body)),
  };
}
