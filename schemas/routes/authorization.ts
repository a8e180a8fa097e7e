import { z } from "zod";
import { Escalation } from "../escalation.js";
import { GrantUse, OutcomeBody, Redemption } from "../grant.js";
import { MAX_BODY_BYTES } from "../json-limits.js";
import { Label, Name } from "../primitives.js";
import { Action } from "../proposal.js";
import { EscalationStatus } from "../state.js";
import { Vote } from "../vote.js";
import { type ApiRoute, PageQuery, pageOf } from "./route.js";

const READERS = ["reviewer", "notifier", "operator", "auditor"] as const;
/** An action as large as a proposal may be must still fit beside its grant or a comment. */
const MAX_BYTES_WITH_ACTION = MAX_BODY_BYTES + 96 * 1024;
const ById = z.object({ id: Label });
const ByGrant = z.object({ grant_id: Label });

export const MAX_SEARCH_LENGTH = 200;

export const RedeemBody = z.strictObject({
  grant: z.string().max(65_536),
  action: Action,
  attempt: Label.optional().describe("A random id for one execution, so that a lost reply can be asked for again."),
});
export type RedeemBody = z.infer<typeof RedeemBody>;

export const authorizationRoutes = {
  listEscalations: {
    method: "GET",
    path: "/v1/escalations",
    summary: "The escalations that this key may see, oldest first.",
    roles: READERS,
    query: z.strictObject({
      status: EscalationStatus.optional(),
      q: z
        .string()
        .max(MAX_SEARCH_LENGTH)
        .optional()
        .describe("Only those that have each of these words, as the inbox searches."),
      ...PageQuery,
    }),
    response: pageOf(Escalation),
  },
  getEscalation: {
    method: "GET",
    path: "/v1/escalations/{id}",
    summary: "One escalation, with its report, reviews and votes.",
    roles: READERS,
    params: ById,
    // Unknown parameters have always been ignored here.
    query: z.object({
      snapshot: z.coerce.number().int().min(1).optional().describe("Wait up to 5 s for this snapshot of the routing."),
    }),
    response: Escalation,
  },
  vote: {
    method: "POST",
    path: "/v1/escalations/{id}/votes",
    summary: "Vote on an escalation. A notifier names the reviewer whose vote it relays.",
    roles: ["reviewer", "notifier"],
    params: ById,
    body: Vote.extend({ reviewer: Name.optional() }),
    maxBodyBytes: MAX_BYTES_WITH_ACTION,
    response: Escalation,
    errors: [
      "not_a_reviewer",
      "self_approval",
      "already_decided",
      "stale_digest",
      "not_narrower",
      "denied_by_mandate",
      "evidence_rounds_spent",
      "standing_not_allowed",
      "expired",
    ],
  },
  redeem: {
    method: "POST",
    path: "/v1/grants/redeem",
    summary: "Use a grant for the exact action that it covers, once.",
    roles: ["agent", "executor"],
    body: RedeemBody,
    maxBodyBytes: MAX_BYTES_WITH_ACTION,
    response: Redemption,
    errors: [
      "grant_invalid",
      "grant_mismatch",
      "grant_revoked",
      "mandate_changed",
      "grant_used",
      "unconfirmed",
      "grant_expired",
    ],
  },
  reportOutcome: {
    method: "POST",
    path: "/v1/grants/{grant_id}/outcome",
    summary: "Say how a redeemed action went. `unknown` holds the action and asks a person.",
    roles: ["agent", "executor", "operator"],
    params: ByGrant,
    body: OutcomeBody,
    response: GrantUse,
    errors: ["id_conflict"],
  },
  revoke: {
    method: "POST",
    path: "/v1/grants/{grant_id}/revoke",
    summary: "Revoke a grant that has not been used.",
    roles: ["operator", "reviewer"],
    params: ByGrant,
    response: GrantUse,
    errors: ["grant_used"],
  },
} as const satisfies Record<string, ApiRoute>;
