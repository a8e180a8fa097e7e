import type { ServiceContext } from "../platform/bus/service.js";
import { endedSessions } from "../services/analytics/tables.js";
import { DASHBOARD } from "./dashboard/address.js";
import { serveDashboard } from "./dashboard/routes.js";
import { Pages } from "./server/pages.js";

/** Serves the pages that run with the analytics service. */
export function servePages(context: ServiceContext): void {
  const pages = new Pages(context, { prefix: DASHBOARD, ended: endedSessions });
  serveDashboard(context, pages);
}
