import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { analyticsRoutes } from "../../schemas/routes/analytics.js";
import { overviewOf } from "../../services/analytics/figures/overview.js";
import { summarize } from "../../services/analytics/figures/summary.js";
import type { Pages } from "../server/pages.js";
import { CSV_PATH, DASHBOARD, readQuery } from "./address.js";

export function serveDashboard(context: ServiceContext, pages: Pages): void {
  const { db, clock } = context;
  const { roles } = analyticsRoutes.overview;

  pages.serve(
    `GET ${DASHBOARD}`,
    async ({ query }) => {
      const given = readQuery(query);
      if (given instanceof Refusal) return given;
      const { by: _by, after: _after, limit: _limit, ...selection } = given;
      const overview = await overviewOf(context, selection);
      if (overview instanceof Refusal) return overview;
      // ECharts is large, and most processes never draw.
      return (await import("./view.js")).dashboardPage(overview, selection);
    },
    roles,
  );

  pages.serve(
    `GET ${CSV_PATH}`,
    async ({ query }) => {
      const given = readQuery(query);
      if (given instanceof Refusal) return given;
      const { summaryCsv, fullSummary } = await import("../../services/analytics/csv.js");
      const summary = await fullSummary<Refusal>((more) => summarize(db, { ...given, ...more }, clock.now()));
      if (summary instanceof Refusal) return summary;
      // Without the byte order mark, Excel reads UTF-8 as a local code page.
      const download = `\ufeff${summaryCsv(summary, given.by)}`;
      return { download, contentType: "text/csv; charset=utf-8", filename: `escbus-${given.by ?? "totals"}.csv` };
    },
    roles,
  );
}
