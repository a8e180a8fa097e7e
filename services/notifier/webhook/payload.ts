import type { Notice } from "../notices.js";
import { standingApprovals } from "../progress.js";
import { actionNow, digestNow, type Matter, operationNow } from "../view.js";
import { headlineOf } from "../wording.js";

export interface Payload {
  type: string;
  data: object;
}

export function payloadOf({ kind, reviewers }: Notice, matter: Matter): Payload {
  const { escalation, routing, ending } = matter;
  return {
    type: `escalation.${kind === "ask" ? "routed" : kind}`,
    data: {
      id: escalation.id,
      status: ending?.status ?? "pending",
      summary: headlineOf(matter),
      url: escalation.url,
      agent: escalation.agent,
      reviewers,
      approvers: standingApprovals(matter).map(({ reviewer }) => reviewer),
      needs: escalation.needs,
      digest: digestNow(matter),
      action: actionNow(matter),
      masked: matter.masked || undefined,
      operation: operationNow(matter),
      report: escalation.report,
      decision: ending?.decision,
      expires_at: routing.expiresAt,
    },
  };
}
