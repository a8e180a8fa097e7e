import { z } from "zod";
import { Escalation } from "../escalation.js";
import { GrantUse } from "../grant.js";
import { Label, Name, Time } from "../primitives.js";
import { Action } from "../proposal.js";
import { StandingRequest, StandingView } from "../standing.js";
import { Operation } from "../verdict.js";
import { type ApiRoute, PageQuery, pageOf } from "./route.js";

const READERS = ["reviewer", "operator", "auditor"] as const;
const params = z.object({ id: Label });

export const CoveredCall = z.object({
  number: z.int().describe("Its place among the approval's calls, from 1."),
  proposal_id: z.string(),
  at: Time,
  operation: Operation.nullable().describe("Null once retention has removed the proposal."),
  action: Action.nullable().describe("Null too if the proposal is larger than 16 KiB."),
  grant: GrantUse,
});
export type CoveredCall = z.infer<typeof CoveredCall>;

export const standingRoutes = {
  listStandingApprovals: {
    method: "GET",
    path: "/v1/standing-approvals",
    summary: "The live standing approvals, oldest first. A reviewer sees those that they gave.",
    roles: READERS,
    query: z.strictObject({ agent: Name.optional(), ...PageQuery }),
    response: pageOf(StandingView),
  },
  getStandingApproval: {
    method: "GET",
    path: "/v1/standing-approvals/{id}",
    summary: "One standing approval, live or ended.",
    roles: READERS,
    params,
    response: StandingView,
  },
  listCoveredCalls: {
    method: "GET",
    path: "/v1/standing-approvals/{id}/calls",
    summary: "The calls that a standing approval has covered, oldest first.",
    roles: READERS,
    params,
    query: z.strictObject(PageQuery),
    response: pageOf(CoveredCall),
  },
  revokeStandingApproval: {
    method: "POST",
    path: "/v1/standing-approvals/{id}/revoke",
    summary: "End a standing approval, and void its unused grants.",
    roles: ["reviewer", "operator"],
    params,
    response: StandingView,
  },
  previewStandingApproval: {
    method: "GET",
    path: "/v1/escalations/{id}/standing",
    summary: "What a standing approval of this escalation would cover, in words, and the pending calls among that.",
    roles: ["reviewer", "notifier"],
    params,
    query: z.strictObject({
      for: StandingRequest.shape.for,
      reviewer: Name.optional().describe("A notifier names the reviewer who would vote."),
    }),
    response: z.object({ words: z.array(z.string()), pending: z.array(Escalation) }),
    errors: ["standing_not_allowed"],
  },
} as const satisfies Record<string, ApiRoute>;
