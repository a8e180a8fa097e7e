import type { Policy } from "../../../policy/compile.js";
import type { Refusal } from "../../../schemas/errors.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import { derivedId, escalationIdOf, grantIdOf } from "../../../schemas/ids.js";
import { needsOf } from "../../../schemas/reasons.js";
import type { Ruling } from "../check.js";
import type { Candidate } from "./candidate.js";
import { escalationUrl, type ProposalRecord } from "./record.js";
import { buildReport } from "./report.js";

export interface EventContext {
  policy: Policy;
  publicUrl: string;
  now: Date;
  recent(candidate: Candidate): readonly ProposalRecord[];
  /** Returns a number from 0 up to 1. An agent must not be able to tell which permits will be looked at. */
  random(): number;
}

export function eventsOf(
  candidate: Candidate,
  { verdict, duplicateOf, evidenceRounds, follows = [], reminder }: Ruling,
  context: EventContext,
): NewEvent[] {
  const { agent, proposal, digest, facts, traceparent, offer } = candidate;
  const { clause, clauses = [], tool, claims, origins } = candidate.judgement;
  const { policy, publicUrl, now } = context;
  const id = derivedId(agent, proposal.id);
  const cause = { id, key: agent, traceparent };
  const escalationId = verdict.outcome === "escalate" ? escalationIdOf(agent, proposal.id) : undefined;
  const overHttp = !candidate.event;
  const events: NewEvent[] = [];

  if (overHttp) {
    const source = `agent:${agent}`;
    events.push({
      name: "action-proposed",
      id: proposal.id,
      key: agent,
      source,
      traceparent,
      deferPublish: overHttp,
      data: proposal,
    });
  }
  events.push({
    name: "action-evaluated",
    id,
    key: agent,
    traceparent,
    deferPublish: overHttp,
    data: {
      agent,
      proposal,
      digest,
      verdict,
      facts,
      escalation_id: escalationId,
      duplicate_of: duplicateOf,
      claims: claims.length > 0 ? claims : undefined,
    },
  });
  if (verdict.outcome === "permit" && clauses.some(({ spot_check }) => spot_check && context.random() < spot_check)) {
    const data = { id: `chk_${id}`, grant_id: grantIdOf(agent, proposal.id), agent, proposal, digest, verdict, facts };
    events.push({ ...cause, name: "spot-check-requested", data });
  }
  if (escalationId) {
    const mayRequestEvidence = evidenceRounds < policy.config.settings.max_evidence_rounds;
    const recent = context.recent(candidate);
    const standing = offer && { ...offer, follows: follows.length > 0 ? follows.map((entry) => entry.id) : undefined };
    events.push({
      ...cause,
      name: "escalation-raised",
      data: {
        id: escalationId,
        agent,
        owner: policy.people.ownerOf(agent),
        digest,
        proposal,
        mandate: verdict.mandate,
        needs: needsOf(verdict.reasons),
        report: buildReport({
          agent,
          proposal,
          verdict,
          clause,
          tool,
          claims,
          facts,
          origins,
          recent,
          mayRequestEvidence,
          standing,
          reminder,
        }),
        url: escalationUrl(publicUrl, escalationId),
        evidence_rounds: evidenceRounds,
        raised_at: now.toISOString(),
      },
    });
  }
  return events;
}

/** `attempt` tells this try from others under the same proposal id. */
export function refusedEvent(
  agent: string,
  proposalId: string | null,
  attempt: string,
  { code, detail }: Refusal,
): NewEvent {
  const data = { agent, proposal_id: proposalId, code, detail };
  return { name: "proposal-refused", id: derivedId(agent, attempt), key: agent, data };
}

export function withdrawalEvent(agent: string, proposalId: string, escalationId: string | undefined): NewEvent {
  const data = { agent, proposal_id: proposalId, escalation_id: escalationId };
  return { name: "withdrawal-requested", id: derivedId(agent, proposalId), key: agent, data };
}
