import type { ServiceContext } from "../platform/bus/service.js";
import { endedSessions } from "../services/authorization/tables.js";
import { serveEscalation } from "./escalation/routes.js";
import { serveHistory } from "./history/routes.js";
import { serveInbox } from "./inbox/routes.js";
import { Pages } from "./server/pages.js";
import { serveSignIn } from "./sign-in/routes.js";
import { serveSpotChecks } from "./spot-checks/routes.js";
import { serveStanding } from "./standing/routes.js";
import { serveStops } from "./stops/routes.js";

/** Serves the pages that run with the authorization service. */
export function servePages(context: ServiceContext): void {
  const pages = new Pages(context, { prefix: "", ended: endedSessions });
  serveSignIn(context, pages);
  serveInbox(context, pages);
  serveHistory(context, pages);
  serveEscalation(context, pages);
  serveStanding(context, pages);
  serveSpotChecks(context, pages);
  serveStops(context, pages);
}
