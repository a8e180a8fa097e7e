import type { BusEvent } from "../../schemas/events/envelope.js";
import { addressOf, type Reach } from "./audience.js";
import type { NewDelivery } from "./queue.js";
import { clickOf } from "./slack/vote-id.js";

const NOTE_LIFE_MS = 15 * 60_000;

export type NoteEvent = BusEvent<"sign-in-requested" | "vote-refused">;

/** The message that answers a request for a sign-in link, or a refused click, if there is a way to send it. */
export function noteFor({ name, data, time }: NoteEvent, { channels, policy }: Reach): NewDelivery | undefined {
  // From the event's time, so that a replayed request makes no fresh link.
  const expiresAt = new Date(Date.parse(time) + NOTE_LIFE_MS).toISOString();
  if (name === "sign-in-requested") {
    if (!channels.includes("email") || !addressOf(policy, "email", data.reviewer)) return undefined;
    return { channel: "email", recipient: data.reviewer, note: { linkId: data.link_id, next: data.next, expiresAt } };
  }
  // A team's own notifier chooses its ids freely, and must not be able to aim a message at anyone.
  const click = data.via === "service:notifier" && channels.includes("slack") ? clickOf(data.vote_id ?? "") : undefined;
  if (!click) return undefined;
  const note = { conversation: click.conversation, text: `Your vote did not count. ${data.detail}`, expiresAt };
  return { channel: "slack", recipient: click.user, note };
}
