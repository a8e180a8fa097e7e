import type { ServiceContext } from "../../platform/bus/service.js";
import { listPending } from "../../services/authorization/lists/store.js";
import type { Pages } from "../server/pages.js";
import { inboxPage } from "./view.js";

export function serveInbox({ db, clock }: ServiceContext, pages: Pages): void {
  pages.serve("GET /", async ({ session, query }) =>
    inboxPage(await listPending(db, session, query.get("after")), session, clock.now()),
  );
}
