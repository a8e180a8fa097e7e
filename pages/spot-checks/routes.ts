import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { describeIssues } from "../../schemas/issues.js";
import { Label } from "../../schemas/primitives.js";
import { Finding } from "../../schemas/routes/inbox.js";
import { PageQuery } from "../../schemas/routes/route.js";
import { markSpotCheck } from "../../services/authorization/spot-checks/mark.js";
import { listFoundWrong, listSpotChecks } from "../../services/authorization/spot-checks/store.js";
import { commentIn } from "../parts/comment.js";
import type { Pages } from "../server/pages.js";
import { FOUND_WRONG_PATH } from "./address.js";
import { foundWrongPage, spotChecksPage } from "./view.js";

const SPOT_CHECKS_A_PAGE = 10;

const FindingForm = Finding.extend({ id: Label });

export function serveSpotChecks(context: ServiceContext, pages: Pages): void {
  pages.serve("GET /spot-checks", async ({ session, query }) => {
    const after = PageQuery.after.safeParse(query.get("after")).data;
    const checks = await listSpotChecks(context, session, { status: "open", after, limit: SPOT_CHECKS_A_PAGE });
    return spotChecksPage({ checks, viewer: session, policy: context.policy(), justMarked: query.has("marked") });
  });

  pages.serve(`GET ${FOUND_WRONG_PATH}`, async ({ session, query }) => {
    const after = PageQuery.after.safeParse(query.get("after")).data;
    const checks = await listFoundWrong(context.db, session, { after, limit: SPOT_CHECKS_A_PAGE });
    return foundWrongPage({ checks, viewer: session, policy: context.policy() });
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
