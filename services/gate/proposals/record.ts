import type { Signer } from "../../../platform/keys/signer.js";
import type { Facts } from "../../../schemas/evidence.js";
import { escalationIdOf, grantIdOf } from "../../../schemas/ids.js";
import { needsOf } from "../../../schemas/reasons.js";
import type { ProposalState, Status } from "../../../schemas/state.js";

export interface StoredState
  extends Pick<ProposalState, "digest" | "verdict" | "duplicate_of" | "decision" | "grant" | "grant_expires_at"> {
  /** A permit's grant is not stored. Ed25519 is deterministic, so signing these again gives the same token. */
  permit?: { iat: number; exp: number };
  facts?: Facts;
}

export interface ProposalRecord {
  agent: string;
  id: string;
  content: string;
  run?: string;
  status: Status;
  at: Date;
  /** This is absent once retention has removed it. */
  state?: StoredState;
}

export type WholeRecord = ProposalRecord & { state: StoredState };

export function isWhole(record: ProposalRecord | undefined): record is WholeRecord {
  return record?.state !== undefined;
}

/** Neither part can hold a line feed, so no two proposals share the result. */
export function refOf({ agent, id }: { agent: string; id: string }): string {
  return `${agent}\n${id}`;
}

export function escalationUrl(publicUrl: string, escalationId: string): string {
  return `${publicUrl}/escalations/${escalationId}`;
}

export function toState(
  { agent, id, run, status, state }: WholeRecord,
  signer: Signer,
  publicUrl: string,
): ProposalState {
  const { permit, facts, ...shown } = state;
  const { digest, verdict } = state;
  const result: ProposalState = { id, agent, run, status, ...shown };
  if (verdict.outcome === "escalate") {
    const escalationId = escalationIdOf(agent, id);
    result.escalation = {
      id: escalationId,
      needs: needsOf(verdict.reasons),
      url: escalationUrl(publicUrl, escalationId),
    };
  }
  if (permit && verdict.mandate) {
    const covering = verdict.standing_approvals;
    result.grant = signer.signGrant({
      jti: grantIdOf(agent, id),
      sub: agent,
      proposal_id: id,
      digest,
      basis: "mandate",
      needs: covering ? ["permission"] : [],
      approvers: [...new Set(covering?.flatMap(({ approvers }) => approvers))],
      standing_approvals: covering?.map((approval) => approval.id),
      mandate: verdict.mandate,
      facts: facts?.values,
      facts_key: facts?.key,
      origin_answers: verdict.origin_answers,
      watched: verdict.watched && true,
      ...permit,
    });
    result.grant_expires_at = new Date(permit.exp * 1000).toISOString();
  }
  return result;
}
