import type { ServiceContext } from "../../../platform/bus/service.js";
import { RETENTION_INTERVAL_MS, retentionCutoff } from "../../../platform/db/retention.js";
import { inboxRoutes } from "../../../schemas/routes/inbox.js";
import { markSpotCheck } from "./mark.js";
import { reassignSpotChecks } from "./reassign.js";
import { listSpotChecks, removeOldSpotChecks } from "./store.js";

const REASSIGN_EVERY_MS = 1000;

export function startSpotChecks(context: ServiceContext): void {
  const { http, db, clock, policy } = context;

  http.serve(inboxRoutes.listSpotChecks, ({ principal, query }) => listSpotChecks(context, principal, query));

  http.serve(inboxRoutes.markSpotCheck, ({ principal, params, body }) =>
    markSpotCheck(context, params.id, principal.name, body),
  );

  context.every(REASSIGN_EVERY_MS, reassignSpotChecks(context));
  context.every(RETENTION_INTERVAL_MS, () =>
    removeOldSpotChecks(db, retentionCutoff(policy().config.settings.retention, clock.now())),
  );
}
