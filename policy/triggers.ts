import type { Signal } from "../schemas/proposal.js";
import { DISCRETIONARY, type Reason, TRIGGER_NEEDS, type Trigger } from "../schemas/reasons.js";

export function triggered(code: Trigger, message: string): Reason {
  return { code, message, need: TRIGGER_NEEDS[code] };
}

export function questionAsked(): Reason {
  return triggered("question", "The agent has a question for a person.");
}

const SIGNALLED: Record<Trigger, string> = {
  requires_human: "that this needs a person's permission",
  irreversible: "that this can't be undone",
  scope_breach: "that this is outside what it was asked to do",
  over_limit: "that this passes a limit",
  insufficient_evidence: "that it has too little evidence",
  conflicting_sources: "that its sources disagree",
  confidence_failure: "that it is not sure enough",
  unverified_identity: "that it could not verify who is asking",
  disputed_consent: "that consent is in dispute",
  unconfirmed_state: "that it can't tell whether an earlier action took effect",
  ethical_concern: "an ethical concern",
  security_flag: "a security concern",
  conflicting_instructions: "that its instructions conflict",
  novel_situation: "a situation that its instructions don't cover",
  ambiguity: "that the request can be read in more than one way",
  budget_exhausted: "that its budget is spent",
  architecture_change: "that this changes the architecture",
  question: "that it has a question",
  resource_overrun: "that the work takes more resources than planned",
  unexpected_results: "results that it did not expect",
  third_party_impact: "that this affects a third party",
  higher_complexity: "that the work is harder than planned",
};

export function signalReason({ trigger, detail, resolution }: Signal): Reason {
  const report = `The agent reports ${SIGNALLED[trigger]}`;
  const reason: Reason =
    DISCRETIONARY.has(trigger) && resolution?.trim()
      ? { code: trigger, message: `${report}, and says how it resolved that.` }
      : triggered(trigger, `${report}.`);
  return detail === undefined ? reason : { ...reason, detail };
}
