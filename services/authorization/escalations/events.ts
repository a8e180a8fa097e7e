import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { Refusal } from "../../../schemas/errors.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { Disposition } from "../../../schemas/vote.js";
import { chanceOfBeingAsked } from "./catching-up.js";
import { LockedEscalations } from "./locked.js";
import { allRegistered, markSources, SOURCE_WAIT_MS } from "./sources.js";
import { reviewersOf } from "./state.js";
import { DUE_BATCH, dueIds, keepWaiting, lastRestore, takeWaiting, type WaitingEvent } from "./store.js";
import { alsoIds } from "./vote-request.js";

export const ESCALATION_EVENTS = [
  "escalation-routed",
  "withdrawal-requested",
  "vote-submitted",
  "notification-failed",
] as const;

/** A vote that names its snapshot proves that the routing is on its way. One that doesn't may be for nothing at all. */
const VOTE_WAITS_MS = { withSnapshot: 3_600_000, forEscalation: 60_000, forHandOver: 3000 };

const REPEAT = new Refusal("already_decided", "Your vote has already been counted.");
const BEFORE_RESTORE = new Refusal(
  "expired",
  "This approval is from before the bus was restored from a backup. Check that the action has not run, and vote again.",
);

/** What these count toward depends on the tiers reached. Any other vote ends the escalation, whatever the tiers. */
const COUNTED_BY_REVIEW: readonly Disposition[] = ["approve", "narrow", "pass"];

function routingWaitMs(
  locked: LockedEscalations,
  { escalation_id, reviewer, disposition, snapshot }: EventData<"vote-submitted">,
): number {
  const state = locked.current(escalation_id);
  if (state === null || (state && state.status !== "pending")) return 0;
  const isRouted = state !== undefined && reviewersOf(state).includes(reviewer);
  if (isRouted && !COUNTED_BY_REVIEW.includes(disposition)) return 0;
  if (snapshot !== undefined) return snapshot > (state?.snapshot ?? 0) ? VOTE_WAITS_MS.withSnapshot : 0;
  if (!state) return VOTE_WAITS_MS.forEscalation;
  return chanceOfBeingAsked(state, [reviewer], locked.policy, locked.now) === "likely" ? VOTE_WAITS_MS.forHandOver : 0;
}

/** Returns the event if it must wait for a routing or a source that has not arrived. */
async function apply(
  tx: Commit,
  locked: LockedEscalations,
  { event, dueAt }: WaitingEvent,
  restoredAt: Date | undefined,
): Promise<WaitingEvent | undefined> {
  if (event.name === "withdrawal-requested") {
    const { escalation_id: id } = event.data;
    if (id !== undefined && locked.current(id) === undefined) return { event, dueAt: null };
    locked.withdraw(event.data);
    return undefined;
  }
  const { escalation_id: id, reviewer, snapshot: _, ...vote } = event.data;
  const sources = await markSources(tx, vote.sources);
  const request = { reviewer, via: event.source, vote: { ...vote, sources }, voteId: event.id };
  const waitMs = routingWaitMs(locked, event.data) || (allRegistered(sources) ? 0 : SOURCE_WAIT_MS);
  // A vote that waited for its routing must not spend the rest of that longer time on a source.
  const until = new Date(Math.min(dueAt?.getTime() ?? Number.POSITIVE_INFINITY, locked.now.getTime() + waitMs));
  if (locked.now < until) return { event, dueAt: until };
  // The lost history may have counted this approval and used its grant.
  const grants = vote.disposition === "approve" || vote.disposition === "narrow";
  const result = grants && restoredAt && new Date(event.time) < restoredAt ? BEFORE_RESTORE : locked.vote(id, request);
  if (result instanceof Refusal || result.repeat) {
    locked.recordRefusal(id, request, result instanceof Refusal ? result : REPEAT);
  }
  return undefined;
}

/** Applies routings first, then whatever was waiting for them, then the new votes and withdrawals. */
export async function handleEscalationEvents(
  tx: Commit,
  context: ServiceContext,
  events: readonly BusEvent[],
  due: readonly string[] = [],
): Promise<void> {
  const routings = events.filter((event) => event.name === "escalation-routed");
  const failures = events.filter((event) => event.name === "notification-failed").filter(({ data }) => data.permanent);
  const requests = events.filter((event) => event.name === "vote-submitted" || event.name === "withdrawal-requested");
  const touched = [...due, ...routings.map(({ data }) => data.escalation.id)];
  if (touched.length + failures.length + requests.length === 0) return;
  const also = requests.flatMap(({ name, data }) => (name === "vote-submitted" ? alsoIds(data) : []));
  const ids = [...touched, ...also, ...[...failures, ...requests].flatMap(({ data }) => data.escalation_id ?? [])];
  const [locked, waiting] = await Promise.all([LockedEscalations.open(tx, context, ids), takeWaiting(tx, touched)]);
  for (const event of routings) locked.route(event);
  for (const { data } of failures) locked.noteFailedDelivery(data);
  const queue = [...waiting, ...requests.map((event) => ({ event, dueAt: null }))];
  const restoredAt = queue.length > 0 ? await lastRestore(tx) : undefined;
  const stillWaiting: (WaitingEvent | undefined)[] = [];
  for (const each of queue) stillWaiting.push(await apply(tx, locked, each, restoredAt));
  keepWaiting(
    tx,
    stillWaiting.filter((each) => each !== undefined),
  );
  // Reading an escalation expires it if its time has run out.
  for (const id of touched) locked.current(id);
  await locked.close();
}

/** Expires what has run out, and returns true if more is due. */
export async function endDue(context: ServiceContext): Promise<boolean> {
  const ids = await dueIds(context.db, context.clock.now());
  if (ids.length > 0) await context.commit((tx) => handleEscalationEvents(tx, context, [], ids));
  return ids.length >= DUE_BATCH;
}
