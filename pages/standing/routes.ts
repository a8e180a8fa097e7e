import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Label } from "../../schemas/primitives.js";
import { PageQuery } from "../../schemas/routes/route.js";
import { StandingApprovals } from "../../services/authorization/standing/approvals.js";
import type { PageRequest, Pages } from "../server/pages.js";
import { standingListPage, standingPage } from "./view.js";

const PAGE_SIZE = 25;
const NOT_FOUND = new Refusal("not_found", "There is no such standing approval.");

function pageIn({ query }: PageRequest): { after?: string; limit: number } {
  return { after: PageQuery.after.safeParse(query.get("after")).data, limit: PAGE_SIZE };
}

export function serveStanding(context: ServiceContext, pages: Pages): void {
  const approvals = new StandingApprovals(context);

  pages.serve("GET /standing-approvals", async (request) => {
    const live = await approvals.list(request.session, pageIn(request));
    return live instanceof Refusal ? live : standingListPage(live, request.session, context.clock.now());
  });

  pages.serve("GET /standing-approvals/:id", async (request) => {
    const { params, session } = request;
    const id = Label.safeParse(params.id).data;
    if (!id) return NOT_FOUND;
    const [approval, calls] = await Promise.all([
      approvals.read(id, session),
      approvals.calls(id, session, pageIn(request)),
    ]);
    if (approval instanceof Refusal) return approval;
    if (calls instanceof Refusal) return calls;
    return standingPage({ approval, calls, viewer: session, policy: context.policy(), now: context.clock.now() });
  });

  pages.serve(
    "POST /standing-approvals/:id/revoke",
    async ({ params, session }) => {
      const id = Label.safeParse(params.id).data;
      const revoked = id ? await approvals.revoke(id, session) : NOT_FOUND;
      return revoked instanceof Refusal ? revoked : { redirect: `/standing-approvals/${revoked.id}` };
    },
    ["reviewer", "operator"],
  );
}
