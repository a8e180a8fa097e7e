import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { analyticsRoutes } from "../../schemas/routes/analytics.js";
import { overviewOf } from "./figures/overview.js";
import { summarize } from "./figures/summary.js";
import { findRun } from "./store.js";

export function serveRoutes(context: ServiceContext): void {
  const { http, db, clock } = context;
  http.serve(analyticsRoutes.overview, ({ query }) => overviewOf(context, query));
  http.serve(analyticsRoutes.summary, ({ query }) => summarize(db, query, clock.now()));
  http.serve(
    analyticsRoutes.run,
    async ({ params }) =>
      (await findRun(db, params.agent, params.run)) ??
      new Refusal("not_found", "No proposal or event of this agent names this run. A new one shows within seconds."),
  );
}
