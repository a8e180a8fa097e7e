import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { analyticsRoutes } from "../../schemas/routes/analytics.js";
import type { Reads } from "./counting/batch.js";
import { summarize } from "./figures/summary.js";
import { findRun } from "./store.js";

export function serveRoutes({ http, db, clock }: ServiceContext<Reads>): void {
  http.serve(analyticsRoutes.summary, ({ query }) => summarize(db, query, clock.now()));
  http.serve(
    analyticsRoutes.run,
    async ({ params }) =>
      (await findRun(db, params.agent, params.run)) ??
      new Refusal("not_found", "No proposal or event of this agent names this run. A new one shows within seconds."),
  );
}
