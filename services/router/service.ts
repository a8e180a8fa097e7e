import type { Commit, Service, ServiceContext } from "../../platform/bus/service.js";
import { DEADLINE_POLL_MS } from "../../platform/db/poller.js";
import type { Policy } from "../../policy/compile.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { onDelivery, onTime, onVote, type Routing, route, type Step } from "./rules.js";
import { routeSpotCheck } from "./spot-checks.js";
import { DUE_BATCH, dueIds, loadRoutings, type Routings, saveRoutings } from "./store.js";
import { MIGRATIONS } from "./tables.js";

const ABOUT_ESCALATIONS = ["escalation-raised", "vote-recorded", "notification-sent", "notification-failed"] as const;
const READS = [...ABOUT_ESCALATIONS, "decision-recorded", "spot-check-requested"] as const;
type Reads = (typeof READS)[number];
type News = BusEvent<(typeof ABOUT_ESCALATIONS)[number]>;

function idOf(event: News): string {
  return event.name === "escalation-raised" ? event.data.id : event.data.escalation_id;
}

function stepOf(routing: Routing | null | undefined, event: News, policy: Policy, now: Date): Step | undefined {
  if (event.name === "escalation-raised") return routing === undefined ? route(event, policy, now) : undefined;
  if (!routing) return undefined;
  return event.name === "vote-recorded" ? onVote(routing, event, policy, now) : onDelivery(routing, event, policy, now);
}

async function handle({ policy, clock }: ServiceContext, tx: Commit, events: BusEvent<Reads>[]): Promise<void> {
  const [today, now] = [policy(), clock.now()];
  const news: News[] = [];
  const changed: Routings = new Map();
  for (const event of events) {
    if (event.name === "spot-check-requested") tx.emit(routeSpotCheck(event, today));
    else if (event.name === "decision-recorded") changed.set(event.data.escalation_id, null);
    else news.push(event);
  }
  const stored = await loadRoutings(tx, [...changed.keys(), ...news.map(idOf)], new Set(changed.keys()));
  for (const event of news) {
    const id = idOf(event);
    const step = stepOf(changed.has(id) ? changed.get(id) : stored.get(id), event, today, now);
    if (!step) continue;
    changed.set(id, step.routing);
    tx.emit(...step.events);
  }
  saveRoutings(tx, changed, now);
}

async function handOverDue({ db, commit, policy, clock }: ServiceContext): Promise<boolean> {
  const ids = await dueIds(db, clock.now());
  if (ids.length === 0) return false;
  await commit(async (tx) => {
    const routings = await loadRoutings(tx, ids, new Set());
    const [today, now] = [policy(), clock.now()];
    for (const [id, routing] of routings) {
      if (!routing) continue;
      const step = onTime(routing, today, now);
      routings.set(id, step.routing);
      tx.emit(...step.events);
    }
    saveRoutings(tx, routings, now);
  });
  return ids.length === DUE_BATCH;
}

export const service: Service<Reads> = {
  name: "router",
  migrations: MIGRATIONS,
  reads: READS,
  start(context): void {
    const idempotent = [...ABOUT_ESCALATIONS, "decision-recorded"] as const;
    context.consume({
      idempotent,
      awaited: ["escalation-raised"],
      handle: (tx, events) => handle(context, tx, events),
    });
    context.every(DEADLINE_POLL_MS, () => handOverDue(context));
  },
};
