import type { Queryable } from "../../../platform/db/database.js";
import { derivedId } from "../../../schemas/ids.js";
import type { Digest } from "../channels/channel.js";
import { readViews } from "../store.js";
import { headlineOf } from "../wording.js";
import type { SendTask } from "./outcomes.js";
import { countAsks } from "./queue.js";

/** A recipient gets this many asks one by one in a window. The rest wait a window, and go out as one digest. */
const ASKS_PER_WINDOW = 20;
export const FLOOD_WINDOW_MS = 60_000;
export const MAX_DIGESTED = 5000;
const MAX_LISTED = 200;
/** A body can be half a megabyte, so few are in memory at once. */
const BODIES_PER_READ = 20;

/** Returns the asks that pass the limit. Those in a digest count too, so a flood that goes on stays in digests. */
export async function overflowOf<Each extends SendTask>(
  db: Queryable,
  channel: string,
  tasks: readonly Each[],
  now: Date,
): Promise<Set<Each>> {
  const since = new Date(now.getTime() - FLOOD_WINDOW_MS);
  const asks = tasks.filter(
    ({ notice, delivery: { askedAt } }) => notice.kind === "ask" && !(askedAt && askedAt > since),
  );
  if (asks.length === 0) return new Set();
  const recipients = asks.map(({ delivery }) => delivery.recipient);
  const counts = await countAsks(db, channel, recipients, since, ASKS_PER_WINDOW);
  return new Set(
    asks.filter(({ delivery: { recipient } }) => {
      const count = counts.get(recipient) ?? 0;
      counts.set(recipient, count + 1);
      return count >= ASKS_PER_WINDOW;
    }),
  );
}

export async function digestOf(db: Queryable, tasks: readonly SendTask[]): Promise<Digest> {
  const expiry = ({ progress }: SendTask): number => Date.parse(progress.routing.expiresAt);
  const ids = tasks.toSorted((a, b) => expiry(a) - expiry(b)).map(({ delivery }) => delivery.escalationId);
  const listed: Digest["listed"] = [];
  for (let start = 0; start < Math.min(ids.length, MAX_LISTED); start += BODIES_PER_READ) {
    const some = ids.slice(start, start + BODIES_PER_READ);
    const views = await readViews(db, some);
    for (const view of some.flatMap((id) => views.get(id) ?? [])) {
      const { id, url } = view.escalation;
      listed.push({ id, url, headline: headlineOf(view), expiresAt: view.routing.expiresAt });
    }
  }
  return { id: derivedId(...ids.toSorted()), total: ids.length, listed };
}
