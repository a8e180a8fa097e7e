import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Ending } from "../../schemas/state.js";
import { searchHistory } from "../../services/authorization/lists/store.js";
import type { Pages } from "../server/pages.js";
import { historyPage, MAX_SEARCH_LENGTH } from "./view.js";

export function serveHistory({ db }: ServiceContext, pages: Pages): void {
  pages.serve("GET /history", async ({ session, query }) => {
    const search = { text: (query.get("q") ?? "").trim(), status: Ending.safeParse(query.get("status")).data };
    if (search.text.length > MAX_SEARCH_LENGTH) {
      return new Refusal("invalid_request", `Search for at most ${MAX_SEARCH_LENGTH} characters.`);
    }
    return historyPage(await searchHistory(db, session, search, query.get("after")), search);
  });
}
