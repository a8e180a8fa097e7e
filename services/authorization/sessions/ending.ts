import { randomUUID } from "node:crypto";
import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { sweepOnPolicyChange } from "../../../platform/db/sweep.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import { type Identity, sourceOf } from "../../../schemas/roles.js";
import { endedSessions } from "../tables.js";

type Ending = EventData<"sessions-ended">;

/** The events tell the dashboard. */
function record(tx: Commit, endings: readonly Ending[], now: Date): void {
  endedSessions.record(tx, endings, now);
  for (const data of endings) tx.emit({ name: "sessions-ended", id: randomUUID(), key: data.subject, data });
}

/** Ends one session, or without an id all of this person's sessions and links. */
export function endSessions(context: ServiceContext, person: Identity, sessionId?: string): Promise<Ending> {
  const now = context.clock.now();
  const ending = { subject: sourceOf(person), session_id: sessionId, at: now.toISOString() };
  return context.commit(async (tx) => {
    record(tx, [ending], now);
    return ending;
  });
}

/** A removed reviewer is refused at once. The end is also stored, so that adding the name again revives nothing. */
export function endSessionsOfRemovedReviewers(context: ServiceContext): void {
  sweepOnPolicyChange(context, () => {
    const names = context.policy().people.names();
    return context.commit(async (tx) => {
      tx.write(`lock table "authorization".known_reviewers in exclusive mode`);
      const removed = await tx.query<{ name: string }>(
        `delete from "authorization".known_reviewers where name <> all($1::text[]) returning name`,
        [names],
      );
      tx.write(`insert into "authorization".known_reviewers select unnest($1::text[]) on conflict do nothing`, [names]);
      const now = context.clock.now();
      const endings = removed.map(({ name }) => ({
        subject: sourceOf({ role: "reviewer", name }),
        at: now.toISOString(),
      }));
      record(tx, endings, now);
      return undefined;
    });
  });
}
