import { z } from "zod";

export const Need = z.enum(["permission", "evidence", "judgment"]);
export type Need = z.infer<typeof Need>;

/** Each trigger, and the need that a person must meet for it. */
export const TRIGGER_NEEDS = {
  requires_human: "permission",
  irreversible: "permission",
  scope_breach: "permission",
  over_limit: "permission",
  insufficient_evidence: "evidence",
  conflicting_sources: "evidence",
  confidence_failure: "evidence",
  unverified_identity: "evidence",
  disputed_consent: "evidence",
  unconfirmed_state: "evidence",
  ethical_concern: "judgment",
  security_flag: "judgment",
  conflicting_instructions: "judgment",
  novel_situation: "judgment",
  ambiguity: "judgment",
  budget_exhausted: "judgment",
  architecture_change: "judgment",
  question: "judgment",
  resource_overrun: "judgment",
  unexpected_results: "judgment",
  third_party_impact: "judgment",
  higher_complexity: "judgment",
} as const satisfies Record<string, Need>;

export type Trigger = keyof typeof TRIGGER_NEEDS;
export const Trigger = z.enum(Object.keys(TRIGGER_NEEDS) as [Trigger, ...Trigger[]]);

/** These escalate unless the signal has a `resolution`. All others always do. */
export const DISCRETIONARY: ReadonlySet<string> = new Set<Trigger>([
  "resource_overrun",
  "unexpected_results",
  "third_party_impact",
  "higher_complexity",
]);

export const FAIL_CLOSED_CODES = [
  "no_mandate",
  "agent_suspended",
  "mandate_expired",
  "malformed_mandate",
  "unknown_tool",
  "unknown_kind",
  "invalid_amount",
  "unsafe_number",
  "unknown_source",
  "facts_missing",
  "invalid_request",
  "condition_failed",
  "internal_fault",
] as const;

const HISTORY_DENIAL_CODES = [
  "duplicate",
  "recently_rejected",
  "held_by_escalation",
  "too_many_pending",
  "too_many_escalations",
  "run_stopped",
] as const;

/** The codes that can send a proposal to a person, and that a route's `trigger` can name. */
export const EscalatingCode = z.enum(["clause_matched", "no_clause_matched", "follows_escalation", ...Trigger.options]);
export type EscalatingCode = z.infer<typeof EscalatingCode>;

export const ReasonCode = z.enum([
  ...FAIL_CLOSED_CODES,
  ...EscalatingCode.options,
  ...HISTORY_DENIAL_CODES,
  "watched",
  "standing_approval",
]);
export type ReasonCode = z.infer<typeof ReasonCode>;

export const Reason = z.object({
  code: ReasonCode,
  message: z.string(),
  need: Need.optional().describe("Set on each reason that asks for a person."),
  detail: z.string().optional().describe("The agent's own words, from its signal."),
  repeats: EscalatingCode.optional().describe("For follows_escalation: the earlier reason, which routes match too."),
});
export type Reason = z.infer<typeof Reason>;

export function needsOf(reasons: readonly Reason[]): Need[] {
  return Need.options.filter((need) => reasons.some((reason) => reason.need === need));
}
