import type { Service } from "../../platform/bus/service.js";
import { RETENTION_INTERVAL_MS, retentionCutoff } from "../../platform/db/retention.js";
import { openChannels } from "./channels.js";
import { startCouriers } from "./couriers.js";
import { followEscalations } from "./follow.js";
import { noteFor } from "./notes.js";
import type { EscalationEvent } from "./progress.js";
import { addDeliveries, type NewDelivery } from "./queue.js";
import { serveRoutes } from "./routes.js";
import { removeOldBodies } from "./store.js";
import { MIGRATIONS } from "./tables.js";

/** No person notices this, and under load it makes one batch of many. */
const LINGER_MS = 100;

const FOLLOWED = ["escalation-routed", "reminder-due", "vote-recorded", "decision-recorded", "grant-lapsed"] as const;
const READS = [...FOLLOWED, "vote-refused", "sign-in-requested"] as const;

export const service: Service<(typeof READS)[number]> = {
  name: "notifier",
  migrations: MIGRATIONS,
  reads: READS,

  async start(context): Promise<void> {
    const { db, clock, log, policy } = context;
    const channels = await openChannels(context);
    const wakeCouriers = startCouriers(context, channels);
    serveRoutes(context, channels);

    context.consume({
      lingerMs: LINGER_MS,
      idempotent: FOLLOWED,
      async handle(tx, events): Promise<void> {
        const reach = channels.reach();
        const followed: EscalationEvent[] = [];
        const notes: NewDelivery[] = [];
        for (const event of events) {
          if (event.name !== "vote-refused" && event.name !== "sign-in-requested") {
            followed.push(event);
            continue;
          }
          const note = noteFor(event, reach);
          if (note) notes.push(note);
          else if (event.name === "sign-in-requested") {
            log.warn(
              { reviewer: event.data.reviewer },
              "no mail can carry a sign-in link: set SMTP_URL, or use `escbus login`",
            );
          }
        }
        await followEscalations(tx, followed, reach, context);
        addDeliveries(tx, notes, clock.now());
        tx.afterCommit(wakeCouriers);
      },
    });

    context.every(RETENTION_INTERVAL_MS, () =>
      removeOldBodies(db, retentionCutoff(policy().config.settings.retention, clock.now())),
    );
  },
};
