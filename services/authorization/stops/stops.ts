import { randomUUID } from "node:crypto";
import type { ServiceContext } from "../../../platform/bus/service.js";
import { lock } from "../../../platform/db/locks.js";
import { toPage } from "../../../platform/http/paging.js";
import { liveStops, liveStopsAfter, loadStop, saveStop } from "../../../platform/stops/store.js";
import { Refusal } from "../../../schemas/errors.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import { Label } from "../../../schemas/primitives.js";
import { type Identity, sourceOf } from "../../../schemas/roles.js";
import { stopRoutes } from "../../../schemas/routes/stops.js";
import type { Stop, StopBody } from "../../../schemas/stop.js";

type Context = Pick<ServiceContext, "commit" | "clock" | "log">;

const NOT_AN_OPERATOR = new Refusal("forbidden", "Only an operator can stop agents, or lift a stop.");
const NO_STOP = new Refusal("not_found", "No stop has this id. `escbus stop --list` shows those that are on.");

export function newStop(body: StopBody, by: string, now: Date): Stop {
  return { id: `stop_${randomUUID().replaceAll("-", "")}`, ...body, by, at: now.toISOString() };
}

export function eventOf(stop: Stop): NewEvent {
  return { name: stop.lifted ? "stop-lifted" : "stop-set", id: stop.id, key: stop.id, data: stop };
}

/** The same request again gives the same stop while it is on, so a retry leaves no second one to lift. */
export async function setStop(context: Context, body: StopBody, operator: Identity): Promise<Stop | Refusal> {
  if (operator.role !== "operator") return NOT_AN_OPERATOR;
  const by = sourceOf(operator);
  return context.commit(async (tx) => {
    lock(tx, "stops", ["all"]);
    const same = (await liveStops(tx)).find(
      (stop) => stop.agents === body.agents && stop.reason === body.reason && stop.by === by,
    );
    if (same) return same;
    const stop = newStop(body, by, context.clock.now());
    saveStop(tx, stop);
    tx.emit(eventOf(stop));
    tx.afterCommit(() => context.log.warn({ stop: stop.id, agents: stop.agents, by }, "agents are stopped"));
    return stop;
  });
}

export async function liftStop(context: Context, id: string, operator: Identity): Promise<Stop | Refusal> {
  if (operator.role !== "operator") return NOT_AN_OPERATOR;
  if (!Label.safeParse(id).success) return NO_STOP;
  const by = sourceOf(operator);
  return context.commit(async (tx) => {
    lock(tx, "stops", ["all"]);
    const stored = await loadStop(tx, id);
    if (!stored || stored.lifted) return stored ?? NO_STOP;
    const stop = { ...stored, lifted: { by, at: context.clock.now().toISOString() } };
    saveStop(tx, stop);
    tx.emit(eventOf(stop));
    tx.afterCommit(() => context.log.info({ stop: id, agents: stop.agents, by }, "a stop is lifted"));
    return stop;
  });
}

export function serveStops(context: ServiceContext): void {
  const { http, db } = context;
  http.serve(stopRoutes.setStop, ({ principal, body }) => setStop(context, body, principal));
  http.serve(stopRoutes.liftStop, ({ principal, params }) => liftStop(context, params.id, principal));
  http.serve(stopRoutes.listStops, async ({ query: { after = "0", limit } }) =>
    toPage(await liveStopsAfter(db, after, limit + 1), limit, ({ stop }) => stop),
  );
}
