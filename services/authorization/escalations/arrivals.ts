import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { Refusal } from "../../../schemas/errors.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { Disposition } from "../../../schemas/vote.js";
import { Docket } from "./docket.js";
import { awaitsHandOver, type EscalationState, reviewersOf } from "./state.js";
import { DUE_BATCH, dueIds, type Early, type EarlyEvent, keepEarly, takeEarly } from "./store.js";

export type Arrival = BusEvent<"escalation-routed"> | EarlyEvent;

/** A vote that names its snapshot proves that the routing is on its way. One that doesn't may be for nothing at all. */
const VOTE_WAITS_MS = { withSnapshot: 3_600_000, forEscalation: 60_000, forHandOver: 3000 };

const REPEAT = new Refusal("already_decided", "Your vote has already been counted.");

/** What these count toward depends on the tiers reached. Any other vote ends the escalation, and is never held up. */
const COUNTED_BY_REVIEW: readonly Disposition[] = ["approve", "narrow", "pass"];

function waitFor(
  state: EscalationState | null | undefined,
  { reviewer, disposition, snapshot }: EventData<"vote-submitted">,
  now: Date,
): number {
  if (state === null || (state && state.status !== "pending")) return 0;
  const isRouted = state !== undefined && reviewersOf(state).includes(reviewer);
  if (isRouted && !COUNTED_BY_REVIEW.includes(disposition)) return 0;
  if (snapshot !== undefined) return snapshot > (state?.snapshot ?? 0) ? VOTE_WAITS_MS.withSnapshot : 0;
  if (!state) return VOTE_WAITS_MS.forEscalation;
  return !isRouted && awaitsHandOver(state, now) ? VOTE_WAITS_MS.forHandOver : 0;
}

/** Returns the event if it must wait for a routing that has not arrived. */
function apply(docket: Docket, { event, dueAt }: Early): Early | undefined {
  const { escalation_id: id } = event.data;
  if (event.name === "withdrawal-requested") {
    if (id !== undefined && docket.current(id) === undefined) return { event, dueAt: null };
    docket.withdraw(event.data);
    return undefined;
  }
  const { escalation_id, reviewer, snapshot, ...vote } = event.data;
  const ballot = { reviewer, via: event.source, vote, voteId: event.id };
  const waitMs = waitFor(docket.current(escalation_id), event.data, docket.now);
  const until = dueAt ?? new Date(docket.now.getTime() + waitMs);
  if (waitMs > 0 && docket.now < until) return { event, dueAt: until };
  const result = docket.vote(escalation_id, ballot);
  if (result instanceof Refusal || result.repeat) {
    docket.recordRefusal(escalation_id, ballot, result instanceof Refusal ? result : REPEAT);
  }
  return undefined;
}

/** Routings first, then whatever was waiting for them, then the new votes and withdrawals. */
export async function receive(
  tx: Commit,
  context: ServiceContext,
  events: readonly Arrival[],
  due: readonly string[] = [],
): Promise<void> {
  const routings = events.filter((event) => event.name === "escalation-routed");
  const others = events.filter((event) => event.name !== "escalation-routed");
  const touched = [...due, ...routings.map(({ data }) => data.escalation.id)];
  const ids = [...touched, ...others.flatMap(({ data }) => data.escalation_id ?? [])];
  const [docket, waiting] = await Promise.all([Docket.open(tx, context, ids), takeEarly(tx, touched)]);
  for (const event of routings) docket.route(event);
  const queue = [...waiting, ...others.map((event) => ({ event, dueAt: null }))];
  keepEarly(
    tx,
    queue.flatMap((early) => apply(docket, early) ?? []),
  );
  for (const id of touched) docket.current(id);
  await docket.close();
}

/** Expires what has run out. True if more is due. */
export async function endDue(context: ServiceContext): Promise<boolean> {
  const ids = await dueIds(context.db, context.clock.now());
  if (ids.length > 0) await context.commit((tx) => receive(tx, context, [], ids));
  return ids.length >= DUE_BATCH;
}
