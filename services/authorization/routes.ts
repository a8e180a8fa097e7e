import type { ServiceContext } from "../../platform/bus/service.js";
import { Refusal } from "../../schemas/errors.js";
import { sourceOf } from "../../schemas/roles.js";
import { authorizationRoutes as routes } from "../../schemas/routes/authorization.js";
import type { Escalations } from "./escalations/escalations.js";
import type { Grants } from "./grants/grants.js";

export function serveRoutes(
  { http }: ServiceContext,
  { escalations, grants }: { escalations: Escalations; grants: Grants },
): void {
  http.serve(routes.listEscalations, ({ principal, query }) => escalations.list(principal, query));

  http.serve(routes.getEscalation, ({ principal, params, query }) =>
    escalations.read(params.id, principal, query.snapshot),
  );

  http.serve(routes.vote, async ({ principal, params, body: { reviewer: named, ...vote } }) => {
    const reviewer = principal.role === "notifier" ? named : principal.name;
    if (reviewer === undefined)
      return new Refusal("invalid_request", '"reviewer" is required when a notifier relays a vote.');
    if (named !== undefined && named !== reviewer)
      return new Refusal("forbidden", "A reviewer's key votes only for that reviewer.");
    return escalations.vote(params.id, { reviewer, via: sourceOf(principal), vote });
  });

  http.serve(routes.redeem, ({ principal, body, traceparent }) => grants.redeem(body, principal, traceparent));

  http.serve(routes.reportOutcome, ({ principal, params, body }) =>
    grants.reportOutcome(params.grant_id, body, principal),
  );

  http.serve(routes.revoke, ({ principal, params }) => grants.revoke(params.grant_id, principal));
}
