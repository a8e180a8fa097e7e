import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { Escalations } from "../escalations/escalations.js";
import type { Grants } from "../grants/grants.js";
import { storeCalibrations } from "./calibration.js";
import { removeOldSpotChecks, storeSpotChecks } from "./spot-checks.js";

export { INBOX_TABLES } from "./tables.js";

export const INBOX_READS = ["spot-check-routed", "calibration-updated"] as const;

const RETENTION_INTERVAL_MS = 60_000;

export function startInbox(
  context: ServiceContext,
  _rooms: { escalations: Escalations; grants: Grants },
): { handle(tx: Commit, events: BusEvent<(typeof INBOX_READS)[number]>[]): Promise<void> } {
  context.every(RETENTION_INTERVAL_MS, () => removeOldSpotChecks(context));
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
