import type { Commit } from "../../platform/bus/service.js";
import type { RaisedEscalation } from "../../schemas/escalation.js";
import { recipientsOf, type Setup, unreachedReviewers } from "./audience.js";
import type { NotifierContext } from "./channels/channel.js";
import { commandsFor } from "./commands.js";
import { addDeliveries, reviseDeliveries } from "./delivery/queue.js";
import { advance, type EscalationEvent, escalationIdIn, isOpen, mayApprove, type Progress } from "./progress.js";
import { type Change, lockEscalations, saveEscalations } from "./store.js";

interface Step extends Change {
  before: Progress;
}

interface LogLine {
  escalation_id: string;
  reviewers: string[];
  text: string;
}

/** A reviewer whom no channel reaches is named once in the log, so that an operator can tell them. */
function logLines({ id, before, progress, body }: Step, setup: Setup, now: Date): LogLine[] {
  const { routing, lapsedFor } = progress;
  if (lapsedFor && !before.lapsedFor && setup.channels.length === 0) {
    return [
      { escalation_id: id, reviewers: lapsedFor, text: `${id} was approved, but its grant lapsed unused: nothing ran` },
    ];
  }
  if (!routing || !body || !isOpen(progress, now)) return [];
  const logged = before.routing ? unreachedReviewers(before.routing, setup) : [];
  const reviewers = unreachedReviewers(routing, setup).filter((name) => !logged.includes(name));
  const decider = reviewers.find((name) => mayApprove(routing, name)) ?? reviewers[0];
  if (!decider) return [];
  const { show, decide } = commandsFor(body, routing, ` --as reviewer:${decider}`, decider);
  const text = `${id} waits for ${reviewers.join(", ")}, whom no channel reaches. Read it with \`${show}\`, and decide with \`${decide}\``;
  return [{ escalation_id: id, reviewers, text }];
}

/** Records where each escalation stands, and queues a delivery for everyone whom that concerns. */
export async function followEscalations(
  tx: Commit,
  events: readonly EscalationEvent[],
  setup: Setup,
  { clock, log }: NotifierContext,
): Promise<void> {
  if (events.length === 0) return;
  const stored = await lockEscalations(tx, events.map(escalationIdIn));
  const steps = new Map<string, Step>();
  for (const event of events) {
    const id = escalationIdIn(event);
    const before = stored.get(id)?.progress;
    if (!before) continue;
    const step = steps.get(id);
    const progress = advance(step?.progress ?? before, event);
    const body: RaisedEscalation | undefined = event.name === "escalation-routed" ? event.data.escalation : step?.body;
    if (progress !== before) steps.set(id, { id, before, progress, body });
  }
  const changed = [...steps.values()];
  if (changed.length === 0) return;

  const now = clock.now();
  const sending = setup.channels.length > 0;
  saveEscalations(
    tx,
    changed.map(({ id, progress, body }) => ({
      id,
      progress,
      body: sending && !stored.get(id)?.hasBody ? body : undefined,
    })),
  );
  if (sending) {
    reviseDeliveries(tx, [...steps.keys()], now);
    const deliveries = changed.flatMap(({ id, progress }) =>
      setup.channels.flatMap((channel) =>
        recipientsOf(progress, channel, setup.policy).map((recipient) => ({
          channel: channel.name,
          recipient,
          escalationId: id,
        })),
      ),
    );
    addDeliveries(tx, deliveries, now);
  }
  const lines = changed.flatMap((step) => logLines(step, setup, now));
  tx.afterCommit(() => {
    for (const { text, ...fields } of lines) log.info(fields, text);
  });
}
