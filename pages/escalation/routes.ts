import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Label } from "../../schemas/primitives.js";
import { sourceOf } from "../../schemas/roles.js";
import { trackRecord } from "../../services/authorization/calibrations/store.js";
import { Escalations } from "../../services/authorization/escalations/escalations.js";
import { Grants } from "../../services/authorization/grants/grants.js";
import type { PageRequest, PageResponse, Pages } from "../server/pages.js";
import { NARROWED_MEANWHILE, NO_ACTION, narrowedAction, voteIn } from "./forms.js";
import { narrowPage, previewPage } from "./narrow.js";
import { type EscalationView, escalationPage } from "./view.js";

type Handler = (view: EscalationView, request: PageRequest) => Promise<PageResponse>;

export function serveEscalation(context: ServiceContext, pages: Pages): void {
  const escalations = new Escalations(context);
  const grants = new Grants(context);

  const withEscalation =
    (handler: Handler) =>
    async (request: PageRequest): Promise<PageResponse> => {
      const id = Label.safeParse(request.params.id).data;
      if (!id) return new Refusal("not_found", "There is no such escalation.");
      const escalation = await escalations.read(id, request.session);
      if (escalation instanceof Refusal) return escalation;
      const record = await trackRecord(context.db, escalation);
      const [policy, now] = [context.policy(), context.clock.now()];
      return handler({ escalation, viewer: request.session, policy, now, record, sent: request.form }, request);
    };

  /** Reads it again, since what refused the form may also have changed the escalation. */
  const refused = (request: PageRequest, refusal: Refusal): Promise<PageResponse> =>
    withEscalation(async (view) => escalationPage({ ...view, refusal }))(request);

  const narrowing =
    (preview: boolean): Handler =>
    async (view, request) => {
      const { status, action, digest } = view.escalation;
      if (status !== "pending") return refused(request, new Refusal("already_decided", "It has already ended."));
      if (!action) return refused(request, NO_ACTION);
      if (view.sent.get("digest") !== digest) return refused(request, NARROWED_MEANWHILE);
      if (!preview) return narrowPage(view, action);
      const narrowed = narrowedAction(view.escalation, view.sent);
      return narrowed instanceof Refusal
        ? narrowPage({ ...view, refusal: narrowed }, action)
        : previewPage(view, action, narrowed);
    };

  const vote: Handler = async ({ escalation, viewer, sent }, request) => {
    const cast = voteIn(sent, escalation);
    if (cast instanceof Refusal) return refused(request, cast);
    const result = await escalations.vote(escalation.id, { reviewer: viewer.name, via: sourceOf(viewer), vote: cast });
    return result instanceof Refusal ? refused(request, result) : { redirect: `/escalations/${escalation.id}?voted` };
  };

  const revoke: Handler = async ({ escalation: { id, grant }, viewer }, request) => {
    const result = grant ? await grants.revoke(grant.grant_id, viewer) : new Refusal("not_found", "It has no grant.");
    return result instanceof Refusal ? refused(request, result) : { redirect: `/escalations/${id}` };
  };

  pages.serve(
    "GET /escalations/:id",
    withEscalation(async (view, { query }) => escalationPage({ ...view, justVoted: query.has("voted") })),
  );
  pages.serve("POST /escalations/:id/narrow", withEscalation(narrowing(false)), ["reviewer"]);
  pages.serve("POST /escalations/:id/preview", withEscalation(narrowing(true)), ["reviewer"]);
  pages.serve("POST /escalations/:id/vote", withEscalation(vote), ["reviewer"]);
  pages.serve("POST /escalations/:id/revoke", withEscalation(revoke), ["reviewer", "operator"]);
  // A phone that restores a tab asks for a form's address without the form.
  pages.serve("GET /escalations/:id/:form", async ({ params }) => ({
    redirect: `/escalations/${encodeURIComponent(params.id ?? "")}`,
  }));
}
