import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Label } from "../../schemas/primitives.js";
import { sourceOf } from "../../schemas/roles.js";
import { trackRecord } from "../../services/authorization/calibrations/store.js";
import { Escalations } from "../../services/authorization/escalations/escalations.js";
import { Grants } from "../../services/authorization/grants/grants.js";
import type { Answer, Pages, Visit } from "../server/pages.js";
import { NARROWED_MEANWHILE, NO_ACTION, narrowedAction, voteIn } from "./forms.js";
import { narrowPage, previewPage } from "./narrow.js";
import { type EscalationView, escalationPage } from "./view.js";

type Step = (view: EscalationView, visit: Visit) => Promise<Answer>;

export function serveEscalation(context: ServiceContext, pages: Pages): void {
  const escalations = new Escalations(context);
  const grants = new Grants(context);

  const viewing =
    (step: Step) =>
    async (visit: Visit): Promise<Answer> => {
      const id = Label.safeParse(visit.params.id).data;
      if (!id) return new Refusal("not_found", "There is no such escalation.");
      const escalation = await escalations.read(id, visit.session);
      if (escalation instanceof Refusal) return escalation;
      const record = await trackRecord(context.db, escalation);
      const [policy, now] = [context.policy(), context.clock.now()];
      return step({ escalation, viewer: visit.session, policy, now, record, sent: visit.form }, visit);
    };

  /** Reads it again, since what refused the form may also have changed the escalation. */
  const refused = (visit: Visit, refusal: Refusal): Promise<Answer> =>
    viewing(async (view) => escalationPage({ ...view, refusal }))(visit);

  const narrowing =
    (preview: boolean): Step =>
    async (view, visit) => {
      const { status, action, digest } = view.escalation;
      if (status !== "pending") return refused(visit, new Refusal("already_decided", "It has already ended."));
      if (!action) return refused(visit, NO_ACTION);
      if (view.sent.get("digest") !== digest) return refused(visit, NARROWED_MEANWHILE);
      if (!preview) return narrowPage(view, action);
      const narrowed = narrowedAction(view.escalation, view.sent);
      return narrowed instanceof Refusal
        ? narrowPage({ ...view, refusal: narrowed }, action)
        : previewPage(view, action, narrowed);
    };

  const vote: Step = async ({ escalation, viewer, sent }, visit) => {
    const cast = voteIn(sent, escalation);
    if (cast instanceof Refusal) return refused(visit, cast);
    const result = await escalations.vote(escalation.id, { reviewer: viewer.name, via: sourceOf(viewer), vote: cast });
    return result instanceof Refusal ? refused(visit, result) : { redirect: `/escalations/${escalation.id}?voted` };
  };

  const revoke: Step = async ({ escalation: { id, grant }, viewer }, visit) => {
    const result = grant ? await grants.revoke(grant.grant_id, viewer) : new Refusal("not_found", "It has no grant.");
    return result instanceof Refusal ? refused(visit, result) : { redirect: `/escalations/${id}` };
  };

  pages.serve(
    "GET /escalations/:id",
    viewing(async (view, { query }) => escalationPage({ ...view, justVoted: query.has("voted") })),
  );
  pages.serve("POST /escalations/:id/narrow", viewing(narrowing(false)), ["reviewer"]);
  pages.serve("POST /escalations/:id/preview", viewing(narrowing(true)), ["reviewer"]);
  pages.serve("POST /escalations/:id/vote", viewing(vote), ["reviewer"]);
  pages.serve("POST /escalations/:id/revoke", viewing(revoke), ["reviewer", "operator"]);
  // A phone that restores a tab asks for a form's address without the form.
  pages.serve("GET /escalations/:id/:form", async ({ params }) => ({
    redirect: `/escalations/${encodeURIComponent(params.id ?? "")}`,
  }));
}
