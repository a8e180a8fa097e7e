import type { Service } from "../../platform/bus/service.js";
import { RETENTION_INTERVAL_MS } from "../../platform/db/retention.js";
import { announceCalibrations } from "./calibration-updates.js";
import { catchUpByAgent } from "./catch-up.js";
import { READS, type Reads } from "./counting/batch.js";
import { ingest } from "./ingest.js";
import { analyticsMetrics } from "./metrics.js";
import { retain } from "./retention.js";
import { serveRoutes } from "./routes.js";
import { endedSessions, MIGRATIONS } from "./tables.js";

const LINGER_MS = 400;
const ANNOUNCE_EVERY_MS = 3000;

export const service: Service<Reads | "sessions-ended"> = {
  name: "analytics",
  migrations: MIGRATIONS,
  reads: [...READS, "sessions-ended"],

  start(context): void {
    const { clock, commit, policy } = context;
    const observe = analyticsMetrics(context.metrics);
    context.consume({
      lingerMs: LINGER_MS,
      idempotent: ["sessions-ended"],
      async handle(tx, events): Promise<void> {
        const addedSums = await ingest(
          tx,
          events.filter((event) => event.name !== "sessions-ended"),
        );
        const endings = events.filter((event) => event.name === "sessions-ended").map(({ data }) => data);
        endedSessions.record(tx, endings, clock.now());
        tx.afterCommit(() => observe(addedSums));
      },
    });
    context.every(ANNOUNCE_EVERY_MS, () => commit((tx) => announceCalibrations(tx, () => clock.now())));
    context.every(RETENTION_INTERVAL_MS, () =>
      commit((tx) => retain(tx, policy().config.settings.retention, clock.now())),
    );
    context.every(RETENTION_INTERVAL_MS, () => commit(catchUpByAgent));
    serveRoutes(context);
  },
};
