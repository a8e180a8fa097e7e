import type { Policy } from "../../../policy/compile.js";
import { ownerOf } from "../../../policy/people.js";
import type { Refusal } from "../../../schemas/errors.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import { derivedId, grantIdOf } from "../../../schemas/ids.js";
import { needsOf } from "../../../schemas/reasons.js";
import type { Candidate } from "./candidate.js";
import { escalationUrl, type ProposalRecord } from "./record.js";
import { buildReport } from "./report.js";
import type { Ruling } from "./rules.js";

export interface Occasion {
  policy: Policy;
  publicUrl: string;
  now: Date;
  recent(candidate: Candidate): readonly ProposalRecord[];
  /** From 0 up to 1. An agent must not be able to tell which permits will be looked at. */
  random(): number;
}

export function eventsOf(
  candidate: Candidate,
  { verdict, duplicateOf, entry }: Ruling,
  occasion: Occasion,
): NewEvent[] {
  const { agent, proposal, digest, facts, traceparent } = candidate;
  const { clause, tool, claims } = candidate.judgement;
  const { policy, publicUrl, now } = occasion;
  const id = derivedId(agent, proposal.id);
  const cause = { id, key: agent, traceparent };
  const unhurried = candidate.via === "http";
  const events: NewEvent[] = [];

  if (candidate.via === "http") {
    const source = `agent:${agent}`;
    events.push({
      name: "action-proposed",
      id: proposal.id,
      key: agent,
      source,
      traceparent,
      unhurried,
      data: proposal,
    });
  }
  events.push({
    name: "action-evaluated",
    id,
    key: agent,
    traceparent,
    unhurried,
    data: {
      agent,
      proposal,
      digest,
      verdict,
      facts,
      escalation_id: entry?.id,
      duplicate_of: duplicateOf,
      claims: claims.length > 0 ? claims : undefined,
    },
  });
  if (verdict.outcome === "permit" && clause?.spot_check && occasion.random() < clause.spot_check) {
    const data = { id: `chk_${id}`, grant_id: grantIdOf(agent, proposal.id), agent, proposal, digest, verdict, facts };
    events.push({ ...cause, name: "spot-check-requested", data });
  }
  if (entry) {
    const mayRequestEvidence = entry.evidenceRounds < policy.config.settings.max_evidence_rounds;
    const recent = occasion.recent(candidate);
    events.push({
      ...cause,
      name: "escalation-raised",
      data: {
        id: entry.id,
        agent,
        owner: ownerOf(policy, agent),
        digest,
        proposal,
        mandate: verdict.mandate,
        needs: needsOf(verdict.reasons),
        report: buildReport({ agent, proposal, verdict, clause, tool, claims, facts, recent, mayRequestEvidence }),
        url: escalationUrl(publicUrl, entry.id),
        evidence_rounds: entry.evidenceRounds,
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
