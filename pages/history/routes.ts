import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Ending } from "../../schemas/state.js";
import { loadKinds } from "../../services/authorization/lists/filter.js";
import { searchHistory } from "../../services/authorization/lists/history.js";
import { filterIn } from "../parts/filters.js";
import type { Pages } from "../server/pages.js";
import { historyPage } from "./view.js";

export function serveHistory({ db, clock }: ServiceContext, pages: Pages): void {
  pages.serve("GET /history", async ({ session, query }) => {
    const given = filterIn(query);
    if (given instanceof Refusal) return given;
    const filter = { ...given, status: Ending.safeParse(query.get("status")).data };
    const [found, kinds] = await Promise.all([
      searchHistory(db, session, filter, query.get("after")),
      loadKinds(db, session, "ended"),
    ]);
    return historyPage(found, filter, kinds, clock.now());
  });
}
