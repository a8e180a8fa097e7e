import { compilePolicy } from "../../policy/compile.js";
import { proposalDigest } from "../../policy/digest.js";
import { judge } from "../../policy/judge.js";
import { Config } from "../../schemas/config.js";
import { escalationIdOf } from "../../schemas/ids.js";
import { needsOf } from "../../schemas/reasons.js";
import { buildReport } from "../../services/gate/proposals/report.js";
import { FIRM, MINUTE, pay } from "./firm-config.js";

const START_MS = Date.parse("2026-06-01T10:00:00Z");

/** So many minutes after the escalation was raised. */
export const at = (minutes) => new Date(START_MS + minutes * MINUTE);
export const minutesTo = (time) => (new Date(time).getTime() - START_MS) / MINUTE;

export const policyWith = (more = {}) => compilePolicy(Config.parse({ ...FIRM, ...more }));

/** The escalation-raised event for a proposal, made by the gate's own rules. */
export function raised(policy, { agent = "bot-1", ...more } = {}) {
  const proposal = { id: "call_1", action: pay(500), ...more };
  const judged = judge(policy, { agent, proposal, findSource: () => undefined, now: at(0) });
  const data = {
    id: escalationIdOf(agent, proposal.id),
    agent,
    owner: policy.people.ownerOf(agent),
    digest: proposalDigest(agent, proposal),
    proposal,
    mandate: judged.verdict.mandate,
    needs: needsOf(judged.verdict.reasons),
    report: buildReport({ agent, proposal, ...judged, recent: [], mayRequestEvidence: true }),
    url: "http://127.0.0.1/",
    evidence_rounds: 0,
    raised_at: at(0).toISOString(),
  };
  return { name: "escalation-raised", id: data.id, source: "service:gate", time: data.raised_at, data };
}
