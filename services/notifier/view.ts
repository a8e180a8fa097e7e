import { maskTokens } from "../../policy/tokens.js";
import type { RaisedEscalation } from "../../schemas/escalation.js";
import type { Action } from "../../schemas/proposal.js";
import type { Operation } from "../../schemas/verdict.js";
import type { Progress, Routing } from "./progress.js";

/** A channel writes about an escalation from this view alone. Its tokens are masked, so no channel can pass one on. */
export interface EscalationView extends Progress {
  escalation: RaisedEscalation;
  routing: Routing;
  /** It is true if masking hides part of the action or of the question. A message then offers no way to say yes. */
  masked: boolean;
}

type Texts = Pick<EscalationView, "escalation" | "narrowing" | "ending">;

export function digestNow({ escalation, narrowing }: Texts): string {
  return narrowing?.digest ?? escalation.digest;
}

export function actionNow({ escalation, narrowing, ending }: Texts): Action | null {
  return ending?.decision.action ?? narrowing?.action ?? escalation.report.action;
}

export function operationNow({ escalation, narrowing, ending }: Texts): Operation | null {
  return ending?.operation ?? (narrowing ? narrowing.operation : escalation.report.operation);
}

/** A vote is given to these parts. A masked justification or comment hides nothing that is decided. */
function decidedParts(texts: Texts): string {
  const { proposal, report } = texts.escalation;
  const question = proposal.question && [report.situation, report.decision_required, report.options];
  return JSON.stringify([actionNow(texts), question]);
}

export function viewOf(escalation: RaisedEscalation, progress: Progress & { routing: Routing }): EscalationView {
  const texts = { escalation, narrowing: progress.narrowing, ending: progress.ending };
  const shown = maskTokens(texts);
  return { ...progress, ...shown, masked: shown !== texts && decidedParts(shown) !== decidedParts(texts) };
}
