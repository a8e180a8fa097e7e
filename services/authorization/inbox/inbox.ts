import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { RETENTION_INTERVAL_MS, retentionCutoff } from "../../../platform/db/retention.js";
import { Pages } from "../../../platform/http/pages/pages.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import { storeCalibrations } from "./calibration.js";
import { type Rooms, serveEscalationPages } from "./escalation-pages.js";
import { serveListPages } from "./list-pages.js";
import { serveInboxRoutes } from "./routes.js";
import { serveSignIn } from "./sign-in/pages.js";
import { removeOldSpotChecks, storeSpotChecks } from "./spot-checks.js";
import { endedSessions } from "./tables.js";

export { INBOX_TABLES } from "./tables.js";

export const INBOX_READS = ["spot-check-routed", "calibration-updated"] as const;

export function startInbox(
  context: ServiceContext,
  rooms: Rooms,
): { handle(tx: Commit, events: BusEvent<(typeof INBOX_READS)[number]>[]): Promise<void> } {
  const pages = new Pages(context, {
    prefix: "",
    ended: endedSessions,
    stylesheets: ["inbox.css", "escalation.css", "action.css"],
  });
  serveSignIn(context, pages);
  serveListPages(context, pages);
  serveEscalationPages(context, pages, rooms);
  serveInboxRoutes(context);
  context.every(RETENTION_INTERVAL_MS, () =>
    removeOldSpotChecks(context.db, retentionCutoff(context.policy().config.settings.retention, context.clock.now())),
  );
  return {
    async handle(tx, events) {
      storeSpotChecks(
        tx,
        events.filter((event) => event.name === "spot-check-routed"),
      );
      storeCalibrations(
        tx,
        events.flatMap((event) => (event.name === "calibration-updated" ? event.data : [])),
      );
    },
  };
}
