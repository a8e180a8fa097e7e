import { z } from "zod";
import { ErrorCode } from "../errors.js";
import { Basis, GrantId, OutcomeBody } from "../grant.js";
import { Digest, Name, Time } from "../primitives.js";
import { Action } from "../proposal.js";
import { StandingEnd } from "../standing.js";
import { Decision, Ending } from "../state.js";
import { Operation } from "../verdict.js";
import { Disposition, RecordedVote } from "../vote.js";

const AboutProposal = { agent: Name, proposal_id: z.string() };
const AboutGrant = { ...AboutProposal, grant_id: GrantId };
const vote_id = z.string().optional().describe("The id of the vote-submitted event that this answers.");

export const VoteRecorded = z.object({
  ...AboutProposal,
  escalation_id: z.string(),
  ...RecordedVote.shape,
  vote_id,
  number: z.int().describe("Its place among the escalation's votes, from 1."),
  reviews_met: z.array(z.string()).describe("The reviews that have their quorum after this vote."),
  passed: z
    .array(z.object({ review: z.string(), tier: z.int() }))
    .optional()
    .describe("For `pass`: the tiers that hand over, from 1."),
  narrowed: z.object({ action: Action, operation: Operation.nullable(), digest: Digest }).optional(),
});

export const VoteRefused = z.object({
  ...z.object(AboutProposal).partial().shape,
  escalation_id: z.string(),
  reviewer: Name,
  disposition: Disposition,
  via: z.string(),
  vote_id,
  code: ErrorCode,
  detail: z.string(),
});

export const DecisionRecorded = z.object({
  ...AboutProposal,
  escalation_id: z.string(),
  status: Ending,
  decision: Decision,
  digest: Digest.optional().describe("Of the action that was decided, which a narrowing has changed."),
  operation: Operation.optional().describe("If narrowed: what the narrower action does."),
  grant: z.string().optional(),
  grant_expires_at: Time.optional(),
});

export const StandingApprovalEnded = z.object({
  ...AboutProposal,
  id: z.string(),
  escalation_id: z.string().describe("The escalation with which it was given."),
  ...StandingEnd.shape,
});

export const GrantRedeemed = z.object({
  ...AboutGrant,
  escalation_id: z.string().optional(),
  digest: Digest,
  basis: Basis,
  by: z.string(),
});

export const GrantRevoked = z.object({
  ...z.object(AboutProposal).partial().shape,
  grant_id: GrantId,
  escalation_id: z.string().optional(),
  by: z.string(),
});

export const GrantLapsed = z.object({
  ...AboutGrant,
  escalation_id: z.string(),
  approvers: z.array(Name),
  owner: Name.optional(),
});

export const OutcomeReported = z.object({
  ...AboutGrant,
  ...OutcomeBody.shape,
  digest: Digest,
  by: z.string(),
  settles: z.boolean().optional().describe("This definite outcome replaces an unknown one."),
});

/** It holds no token, since others may read the topic: the notifier seals the link itself. */
export const SignInRequested = z.object({ reviewer: Name, link_id: z.string(), next: z.string().optional() });

export const SessionsEnded = z.object({
  subject: z.string().describe("ROLE:NAME."),
  session_id: z.string().optional().describe("Absent: every session of the subject that began before `at`."),
  at: Time,
});

export const SpotCheckMarked = z.object({
  ...AboutProposal,
  id: z.string(),
  reviewer: Name,
  finding: z.enum(["right", "wrong"]),
  comment: z.string().optional(),
});
