import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { Label } from "../../schemas/primitives.js";
import type { Action } from "../../schemas/proposal.js";
import { sourceOf } from "../../schemas/roles.js";
import { StandingRequest } from "../../schemas/standing.js";
import { trackRecord } from "../../services/authorization/calibrations/store.js";
import { settle } from "../../services/authorization/confirmations/settle.js";
import { Escalations } from "../../services/authorization/escalations/escalations.js";
import { Grants } from "../../services/authorization/grants/grants.js";
import { loadRelated } from "../../services/authorization/lists/related.js";
import { StandingApprovals } from "../../services/authorization/standing/approvals.js";
import type { PageRequest, PageResponse, Pages } from "../server/pages.js";
import { allowPage } from "./allow.js";
import {
  carriedEntries,
  isRepeat,
  NARROWED_MEANWHILE,
  NO_ACTION,
  narrowedAction,
  refuseUnsentAnswer,
  voteIn,
} from "./forms.js";
import { narrowPage, previewPage } from "./narrow.js";
import { offerOf } from "./standing.js";
import { type EscalationView, escalationPage } from "./view.js";

/** Proxies commonly refuse a request line of more than 8 KiB. */
const MAX_QUERY_LENGTH = 6000;

type Handler = (view: EscalationView, request: PageRequest) => Promise<PageResponse>;

/** A step is a page that comes between an escalation's own and a vote. */
type Step = (view: EscalationView, action: Action) => Promise<PageResponse>;

export function serveEscalation(context: ServiceContext, pages: Pages): void {
  const escalations = new Escalations(context);
  const grants = new Grants(context);
  const approvals = new StandingApprovals(context);

  const withEscalation =
    (handler: Handler) =>
    async (request: PageRequest): Promise<PageResponse> => {
      const id = Label.safeParse(request.params.id).data;
      if (!id) return new Refusal("not_found", "There is no such escalation.");
      const escalation = await escalations.read(id, request.session);
      if (escalation instanceof Refusal) return escalation;
      const { session: viewer, form: sent } = request;
      const [record, related] = await Promise.all([
        trackRecord(context.db, escalation),
        loadRelated(context.db, escalation, viewer),
      ]);
      const [policy, now] = [context.policy(), context.clock.now()];
      return handler({ escalation, viewer, policy, now, record, related, sent }, request);
    };

  /** Reads it again, since what refused the form may also have changed the escalation. */
  const refused = (request: PageRequest, refusal: Refusal): Promise<PageResponse> =>
    withEscalation(async (view) => escalationPage({ ...view, refusal }))(request);

  const narrow: Step = async (view, action) => narrowPage(view, action);

  const preview: Step = async (view, action) => {
    const narrowed = narrowedAction(view.escalation, view.sent);
    return narrowed instanceof Refusal
      ? narrowPage({ ...view, refusal: narrowed }, action)
      : previewPage(view, action, narrowed);
  };

  const allow: Step = async (view) => {
    const { escalation, viewer, sent } = view;
    const [offer, length] = [offerOf(escalation), StandingRequest.shape.for.safeParse(sent.get("length")).data];
    if (!offer || !length) return new Refusal("standing_not_allowed", "Only this call alone can be approved here.");
    const covered = await approvals.preview(escalation.id, viewer.name, length);
    return covered instanceof Refusal ? covered : allowPage(view, { offer, length, ...covered });
  };

  const beforeVote =
    (name: string, step: Step): Handler =>
    async (view, request) => {
      const { id, status, action, digest } = view.escalation;
      const posted = request.reply.request.method === "POST";
      const sent = posted ? view.sent : request.query;
      if (!posted && (status !== "pending" || sent.get("digest") !== digest)) return { redirect: `/escalations/${id}` };
      if (status !== "pending") return refused(request, new Refusal("already_decided", "It has already ended."));
      if (!action) return refused(request, NO_ACTION);
      if (sent.get("digest") !== digest) return refused(request, NARROWED_MEANWHILE);
      const unsent = refuseUnsentAnswer(sent, view.escalation);
      if (unsent) return refused(request, unsent);
      // No step changes anything. Each gets an address, so that a browser can go back to it.
      const query = new URLSearchParams(carriedEntries(sent)).toString();
      if (posted && query.length <= MAX_QUERY_LENGTH) return { redirect: `/escalations/${id}/${name}?${query}` };
      const page = await step({ ...view, sent }, action);
      return page instanceof Refusal ? refused(request, page) : page;
    };

  const vote: Handler = async ({ escalation, viewer, sent }, request) => {
    const voted = { redirect: `/escalations/${escalation.id}?voted` };
    if (escalation.status !== "pending" && isRepeat(sent, escalation, viewer.name)) return voted;
    const cast = voteIn(sent, escalation);
    const result =
      cast instanceof Refusal
        ? cast
        : await escalations.vote(escalation.id, { reviewer: viewer.name, via: sourceOf(viewer), vote: cast });
    if (!(result instanceof Refusal)) return voted;
    // The two requests of a double click can overlap, so the first may have counted only since the read above.
    return withEscalation(async (view) =>
      isRepeat(sent, view.escalation, viewer.name) ? voted : escalationPage({ ...view, refusal: result }),
    )(request);
  };

  const settleOutcome: Handler = async ({ escalation, viewer, sent }, request) => {
    const result = sent.get("result");
    const refusal =
      result === "succeeded" || result === "failed"
        ? await settle(context, escalation, result, viewer)
        : new Refusal("invalid_request", "Say whether it took effect.");
    return refusal ? refused(request, refusal) : { redirect: `/escalations/${escalation.id}` };
  };

  const revoke: Handler = async ({ escalation: { id, grant }, viewer }, request) => {
    const result = grant ? await grants.revoke(grant.grant_id, viewer) : new Refusal("not_found", "It has no grant.");
    return result instanceof Refusal ? refused(request, result) : { redirect: `/escalations/${id}` };
  };

  pages.serve(
    "GET /escalations/:id",
    withEscalation(async (view, { query }) => escalationPage({ ...view, justVoted: query.has("voted") })),
  );
  for (const [name, step] of Object.entries({ narrow, preview, allow })) {
    pages.serve(`GET /escalations/:id/${name}`, withEscalation(beforeVote(name, step)), ["reviewer"]);
    pages.serve(`POST /escalations/:id/${name}`, withEscalation(beforeVote(name, step)), ["reviewer"]);
  }
  pages.serve("POST /escalations/:id/settle", withEscalation(settleOutcome), ["reviewer", "operator"]);
  pages.serve("POST /escalations/:id/vote", withEscalation(vote), ["reviewer"]);
  pages.serve("POST /escalations/:id/revoke", withEscalation(revoke), ["reviewer", "operator"]);
  // A phone that restores a tab asks for a form's address without the form.
  pages.serve("GET /escalations/:id/:form", async ({ params }) => ({
    redirect: `/escalations/${encodeURIComponent(params.id ?? "")}`,
  }));
}
