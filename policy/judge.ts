import type { Clause } from "../schemas/config.js";
import type { CheckedClaim } from "../schemas/evidence.js";
import type { Proposal } from "../schemas/proposal.js";
import type { Reason } from "../schemas/reasons.js";
import { checkClaims, evidenceReasons, type FindSource } from "./claims.js";
import type { Policy } from "./compile.js";
import { denialReason, type Evaluation, type EvaluationRequest, evaluate } from "./evaluate.js";
import { maskSecrets } from "./masking.js";
import { questionAsked, signalReason, triggered } from "./triggers.js";

export interface JudgementRequest extends Omit<EvaluationRequest, "action"> {
  proposal: Proposal;
  findSource: FindSource;
}

export type Judgement = Evaluation & { claims: CheckedClaim[] };

/** The evaluation, tightened by what the agent says of itself. Limits and history are the gate's own next step. */
export function judge(policy: Policy, { agent, proposal, facts, findSource, now }: JudgementRequest): Judgement {
  const { verdict, mandate, clause, tool } = evaluate(policy, { agent, action: proposal.action, facts, now });
  const failedClosed = verdict.outcome === "deny" && !clause && verdict.reasons[0]?.code !== "no_clause_matched";
  if (failedClosed) return { verdict, mandate, tool, claims: [] };
  try {
    // Reasons and claims repeat the agent's words, and are stored and shown.
    const said = tool?.secret ? maskSecrets(policy, proposal) : proposal;
    const claims = said.claims ? checkClaims(said.claims, clause?.requires_evidence, findSource, now) : [];
    if (verdict.outcome === "deny") return { verdict, mandate, clause, tool, claims };
    const reasons = [
      ...verdict.reasons,
      ...evidenceReasons(claims, clause),
      ...confidenceReasons(proposal.confidence, clause),
      ...(said.signals ?? []).map(signalReason),
      ...(proposal.action && proposal.question ? [questionAsked()] : []),
    ];
    const outcome = reasons.some(({ need }) => need) ? "escalate" : verdict.outcome;
    return { verdict: { ...verdict, outcome, reasons }, mandate, clause, tool, claims };
  } catch (thrown) {
    const reasons = [denialReason(thrown)];
    return { verdict: { ...verdict, outcome: "deny", clause: null, reasons }, mandate, tool, claims: [] };
  }
}

/** The message doesn't give the agent's figure: a reviewer sees that only beside its measured accuracy. */
function confidenceReasons(confidence: number | undefined, clause: Clause | undefined): Reason[] {
  const least = clause?.min_confidence;
  if (least === undefined || (confidence !== undefined && confidence >= least)) return [];
  const stated = confidence === undefined ? "none" : "less";
  const message = `Clause "${clause?.id}" needs a confidence of at least ${least}, and the agent states ${stated}.`;
  return [triggered("confidence_failure", message)];
}
