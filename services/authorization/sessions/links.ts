import { randomUUID } from "node:crypto";
import type { ServiceContext } from "../../../platform/bus/service.js";
import type { Queryable } from "../../../platform/db/database.js";
import { type SignInLink, signInUrl } from "../../../platform/keys/sign-in-link.js";
import type { Person } from "../../../platform/sessions/session.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import { type Identity, sourceOf } from "../../../schemas/roles.js";
import { endedSessions } from "../tables.js";

const PRINTED_LINK_LIFETIME_MS = 10 * 60_000;
const MIN_MS_BETWEEN_MAILS = 60_000;

export function printedLink(
  context: ServiceContext,
  person: Person,
  next?: string,
): { url: string; expires_at: string } {
  const expiresAt = new Date(context.clock.now().getTime() + PRINTED_LINK_LIFETIME_MS);
  const url = signInUrl(context.seals, context.publicUrl(), { id: randomUUID(), ...person, next }, expiresAt);
  return { url, expires_at: expiresAt.toISOString() };
}

/** Has the notifier mail a link to each, unless one was asked for in the last minute. An empty list takes as long. */
export function mailLinks(context: ServiceContext, reviewers: readonly string[], next?: string): Promise<void> {
  const now = context.clock.now();
  return context.commit(
    async (tx) => {
      const due = await tx.query<{ reviewer: string }>(
        `insert into "authorization".link_requests as last select unnest($1::text[]), $2
         on conflict (reviewer) do update set asked_at = $2 where last.asked_at <= $3 returning reviewer`,
        [reviewers, now, new Date(now.getTime() - MIN_MS_BETWEEN_MAILS)],
      );
      for (const { reviewer } of due) {
        const id = randomUUID();
        tx.emit({ name: "sign-in-requested", id, key: reviewer, data: { reviewer, link_id: id, next } });
      }
    },
    // Waiting for the disk would show a stranger which addresses are known.
    { durable: false },
  );
}

export async function isSpent(db: Queryable, { id }: SignInLink): Promise<boolean> {
  return (await db.query(`select from "authorization".spent_links where id = $1`, [id])).length > 0;
}

/** Returns true only for the first caller. */
export async function spend(db: Queryable, { id }: SignInLink): Promise<boolean> {
  const rows = await db.query(
    `insert into "authorization".spent_links values ($1) on conflict do nothing returning id`,
    [id],
  );
  return rows.length > 0;
}

/** Ends one session, or without an id all of this person's. The event tells the dashboard. */
export function endSessions(
  context: ServiceContext,
  person: Identity,
  sessionId?: string,
): Promise<EventData<"sessions-ended">> {
  const now = context.clock.now();
  const data = { subject: sourceOf(person), session_id: sessionId, at: now.toISOString() };
  return context.commit(async (tx) => {
    endedSessions.record(tx, [data], now);
    tx.emit({ name: "sessions-ended", id: randomUUID(), key: data.subject, data });
    return data;
  });
}
