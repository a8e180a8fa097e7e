import type { ServiceContext } from "../../../platform/bus/service.js";
import type { Pages } from "../../../platform/http/pages/pages.js";
import { Refusal } from "../../../schemas/errors.js";
import { describeIssues } from "../../../schemas/issues.js";
import { Label } from "../../../schemas/primitives.js";
import { Finding } from "../../../schemas/routes/inbox.js";
import { PageQuery } from "../../../schemas/routes/route.js";
import { Ending } from "../../../schemas/state.js";
import { commentIn } from "./forms.js";
import { listPending, MAX_SEARCH_LENGTH, searchHistory } from "./lists.js";
import { listSpotChecks, markSpotCheck } from "./spot-checks.js";
import { historyPage, inboxPage } from "./views/lists.js";
import { spotChecksPage } from "./views/spot-checks.js";

const SPOT_CHECKS_A_PAGE = 10;

const FindingForm = Finding.extend({ id: Label });

export function serveListPages(context: ServiceContext, pages: Pages): void {
  const { db, clock } = context;

  pages.serve("GET /", async ({ session, query }) =>
    inboxPage(await listPending(db, session, query.get("after")), session, clock.now()),
  );

  pages.serve("GET /history", async ({ session, query }) => {
    const search = { text: (query.get("q") ?? "").trim(), status: Ending.safeParse(query.get("status")).data };
    if (search.text.length > MAX_SEARCH_LENGTH) {
      return new Refusal("invalid_request", `Search for at most ${MAX_SEARCH_LENGTH} characters.`);
    }
    return historyPage(await searchHistory(db, session, search, query.get("after")), search);
  });

  pages.serve("GET /spot-checks", async ({ session, query }) => {
    const after = PageQuery.after.safeParse(query.get("after")).data;
    const checks = await listSpotChecks(context, session, { status: "open", after, limit: SPOT_CHECKS_A_PAGE });
    return spotChecksPage({ checks, viewer: session, policy: context.policy(), thanks: query.has("marked") });
  });

  pages.serve(
    "POST /spot-checks/finding",
    async ({ session, form }) => {
      const given = FindingForm.safeParse({
        id: form.get("id"),
        finding: form.get("finding"),
        comment: commentIn(form),
      });
      if (!given.success) return new Refusal("invalid_request", describeIssues(given.error, "The form"));
      const { id, ...finding } = given.data;
      const marked = await markSpotCheck(context, id, session.name, finding);
      return marked instanceof Refusal ? marked : { redirect: "/spot-checks?marked" };
    },
    ["reviewer"],
  );
}
