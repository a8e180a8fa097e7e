import type { ServiceContext } from "../../platform/bus/service.js";
import { liveStops } from "../../platform/stops/store.js";
import { Refusal } from "../../schemas/errors.js";
import { StopBody } from "../../schemas/stop.js";
import { liftStop, setStop } from "../../services/authorization/stops/stops.js";
import type { Pages } from "../server/pages.js";
import { stopsPage } from "./view.js";

export function serveStops(context: ServiceContext, pages: Pages): void {
  pages.serve(
    "GET /stops",
    async ({ query }) =>
      stopsPage({ stops: await liveStops(context.db), sent: query, justLifted: query.has("lifted") }),
    ["operator"],
  );

  pages.serve(
    "POST /stops/set",
    async ({ session, form }) => {
      const body = StopBody.safeParse({
        agents: form.has("all") ? "*" : form.get("agents"),
        reason: form.get("reason"),
      });
      if (!body.success) {
        const errors = Object.fromEntries(body.error.issues.map(({ path, message }) => [path[0], message]));
        return stopsPage({ stops: await liveStops(context.db), sent: form, errors });
      }
      const stop = await setStop(context, body.data, session);
      return stop instanceof Refusal ? stop : { redirect: "/stops" };
    },
    ["operator"],
  );

  pages.serve(
    "POST /stops/lift",
    async ({ session, form }) => {
      const stop = await liftStop(context, form.get("id") ?? "", session);
      return stop instanceof Refusal ? stop : { redirect: "/stops?lifted" };
    },
    ["operator"],
  );
}
