import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { analyticsRoutes } from "../../schemas/routes/analytics.js";
import { overviewOf } from "../../services/analytics/figures/overview.js";
import { BoundRefusal } from "../../services/analytics/figures/scope.js";
import type { PageResponse, Pages } from "../server/pages.js";
import { CSV_PATH, DASHBOARD } from "./address.js";
import { faultyFilterPage } from "./filter-form.js";
import { type Filter, readFilter } from "./query.js";

export function serveDashboard(context: ServiceContext, pages: Pages): void {
  /** A filter that can't be used is shown again, with each error beside its field. */
  function serveFiltered(path: `/${string}`, handler: (filter: Filter, now: Date) => Promise<PageResponse>): void {
    pages.serve(
      `GET ${path}`,
      async ({ query }) => {
        const now = context.clock.now();
        const filter = readFilter(query, now);
        if (Object.keys(filter.errors).length > 0) return faultyFilterPage(filter);
        const answer = await handler(filter, now);
        return answer instanceof BoundRefusal
          ? faultyFilterPage({ ...filter, errors: { [answer.bound]: answer.detail } })
          : answer;
      },
      analyticsRoutes.overview.roles,
    );
  }

  serveFiltered(DASHBOARD, async (filter, now) => {
    const overview = await overviewOf(context, filter.selection);
    if (overview instanceof Refusal) return overview;
    // ECharts is large, and most processes never draw.
    return (await import("./view.js")).dashboardPage(overview, filter, now);
  });

  serveFiltered(CSV_PATH, async (filter, now) => (await import("./export.js")).exportCsv(context.db, filter, now));
}
