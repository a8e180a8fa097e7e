import type { Service } from "../../platform/bus/service.js";
import { DEADLINE_POLL_MS } from "../../platform/db/poller.js";
import { RETENTION_BATCH, RETENTION_INTERVAL_MS, retentionCutoff } from "../../platform/db/retention.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { type Arrival, endDue, receive } from "./escalations/arrivals.js";
import { Escalations } from "./escalations/escalations.js";
import { removeOldBodies } from "./escalations/store.js";
import { Grants } from "./grants/grants.js";
import { INBOX_READS, startInbox } from "./inbox/inbox.js";
import { registerMetrics } from "./metrics.js";
import { serveRoutes } from "./routes.js";
import { MIGRATIONS } from "./tables.js";

const READS = ["escalation-routed", "withdrawal-requested", "vote-submitted", ...INBOX_READS] as const;
type Reads = (typeof READS)[number];

function isForInbox(event: BusEvent<Reads>): event is BusEvent<(typeof INBOX_READS)[number]> {
  return INBOX_READS.some((name) => name === event.name);
}

export const service: Service<Reads> = {
  name: "authorization",
  migrations: MIGRATIONS,
  reads: READS,
  frontDoor: true,
  start(context): void {
    const { db, clock, policy } = context;
    const rooms = { escalations: new Escalations(context), grants: new Grants(context) };
    const inbox = startInbox(context, rooms);
    serveRoutes(context, rooms);
    registerMetrics(context);
    context.consume({
      idempotent: ["escalation-routed", "withdrawal-requested"],
      awaited: ["escalation-routed"],
      async handle(tx, events): Promise<void> {
        const arrivals = events.filter((event): event is Arrival => !isForInbox(event));
        if (arrivals.length > 0) await receive(tx, context, arrivals);
        if (arrivals.length < events.length) await inbox.handle(tx, events.filter(isForInbox));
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
