import { z } from "zod";
import { Tool } from "./config.js";
import { CheckedClaim, Facts } from "./evidence.js";
import { OriginAnswers, ValueOrigin } from "./origins.js";
import { Time } from "./primitives.js";
import { Action, Option } from "./proposal.js";
import { Reason } from "./reasons.js";
import { StandingOffer } from "./standing.js";
import { Status } from "./state.js";
import { Operation } from "./verdict.js";
import { Disposition } from "./vote.js";

const Author = z.enum(["agent", "bus"]);

export const ReportOption = z.object({
  ...Option.shape,
  disposition: Disposition.describe("The vote that picks this option. `answer` takes the option's id."),
  author: Author,
});
export type ReportOption = z.infer<typeof ReportOption>;

export const RecentAction = z.object({
  id: z.string(),
  verb: z.string().optional(),
  target: z.string().optional(),
  status: Status,
  at: Time,
});
export type RecentAction = z.infer<typeof RecentAction>;

/** What a reviewer reads. The gate builds it once. */
export const Report = z.object({
  triggers: z.array(z.object({ ...Reason.shape, type: z.enum(["mandatory", "discretionary"]) })),
  author: Author.describe("Who wrote `situation` and `decision_required`."),
  situation: z.string(),
  decision_required: z.string(),
  action: Action.nullable(),
  operation: Operation.nullable(),
  clause: z.string().nullable(),
  clause_note: z.string().optional(),
  consequence: z.string().optional().describe("From the operator's catalogue."),
  irreversible: z.boolean(),
  narrowable: Tool.shape.narrowable,
  options: z.array(ReportOption),
  standing: StandingOffer.optional().describe("Present if an approval may also allow calls like this one."),
  recommendation: z.string().nullable().describe("The agent's."),
  justification: z.string().optional().describe("The agent's."),
  safe_to_continue: z.array(z.string()).describe("The agent's."),
  claims: z.array(CheckedClaim),
  facts: Facts.nullable().describe("Verified: registered by trusted software."),
  origins: z.array(ValueOrigin).optional().describe("Where its values came from, the least trusted first."),
  origin_answers: OriginAnswers.optional(),
  recent_actions: z.array(RecentAction).describe("The agent's earlier proposals in this run, newest first."),
});
export type Report = z.infer<typeof Report>;
