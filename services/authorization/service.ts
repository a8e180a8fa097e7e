import type { Service } from "../../platform/bus/service.js";
import { DEADLINE_POLL_MS } from "../../platform/db/poller.js";
import { RETENTION_BATCH, RETENTION_INTERVAL_MS, retentionCutoff } from "../../platform/db/retention.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { storeCalibrations } from "./calibrations/store.js";
import { type Arrival, endDue, receive } from "./escalations/arrivals.js";
import { Escalations } from "./escalations/escalations.js";
import { removeOldBodies } from "./escalations/store.js";
import { Grants } from "./grants/grants.js";
import { registerMetrics } from "./metrics.js";
import { serveRoutes } from "./routes.js";
import { serveSessionRoutes } from "./sessions/routes.js";
import { startSpotChecks } from "./spot-checks/start.js";
import { storeSpotChecks } from "./spot-checks/store.js";
import { MIGRATIONS } from "./tables.js";

const READS = [
  "escalation-routed",
  "withdrawal-requested",
  "vote-submitted",
  "spot-check-routed",
  "calibration-updated",
] as const;
type Reads = (typeof READS)[number];

function isArrival(event: BusEvent<Reads>): event is Arrival {
  return event.name !== "spot-check-routed" && event.name !== "calibration-updated";
}

export const service: Service<Reads> = {
  name: "authorization",
  migrations: MIGRATIONS,
  reads: READS,
  frontDoor: true,
  start(context): void {
    const { db, clock, policy } = context;
    const rooms = { escalations: new Escalations(context), grants: new Grants(context) };
    serveRoutes(context, rooms);
    serveSessionRoutes(context);
    startSpotChecks(context);
    registerMetrics(context);
    context.consume({
      idempotent: ["escalation-routed", "withdrawal-requested"],
      awaited: ["escalation-routed"],
      async handle(tx, events): Promise<void> {
        const arrivals = events.filter(isArrival);
        if (arrivals.length > 0) await receive(tx, context, arrivals);
        storeSpotChecks(
          tx,
          events.filter((event) => event.name === "spot-check-routed"),
        );
        storeCalibrations(
          tx,
          events.filter((event) => event.name === "calibration-updated"),
        );
      },
    });
    context.every(DEADLINE_POLL_MS, () => endDue(context));
    context.every(DEADLINE_POLL_MS, () => rooms.grants.endDue());
    context.every(RETENTION_INTERVAL_MS, async () => {
      const cutoff = retentionCutoff(policy().config.settings.retention, clock.now());
      return (await removeOldBodies(db, cutoff)) === RETENTION_BATCH || rooms.grants.retain(cutoff);
    });
  },
};
