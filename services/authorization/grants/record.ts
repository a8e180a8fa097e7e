import type { GrantClaims, GrantUse } from "../../../schemas/grant.js";

/** This is what authorization knows of one grant. A permit's grant that was revoked unused has no `claims`. */
export interface GrantRecord extends GrantUse {
  claims?: Pick<GrantClaims, "sub" | "proposal_id" | "escalation_id" | "digest" | "basis" | "approvers" | "watched">;
  owner?: string;
  /** These name the key that redeemed it, and the execution that it was redeemed for. */
  keyId?: string;
  attempt?: string;
  /** Who reported the outcome, as ROLE:NAME. A record from an earlier release lacks it. */
  outcomeBy?: string;
  /** With no outcome by then, the outcome is unknown. */
  confirmBy?: string;
  traceparent?: string;
}

export function unusedGrant({
  jti,
  sub,
  proposal_id,
  escalation_id,
  digest,
  basis,
  approvers,
  watched,
  exp,
}: GrantClaims): GrantRecord {
  return {
    grant_id: jti,
    status: "unused",
    expires_at: new Date(exp * 1000).toISOString(),
    claims: { sub, proposal_id, escalation_id, digest, basis, approvers, watched },
  };
}

export function toUse({ grant_id, status, expires_at, by, at, outcome }: GrantRecord): GrantUse {
  return { grant_id, status, expires_at, by, at, outcome };
}

export function dueAt({ status, expires_at, outcome, confirmBy }: GrantRecord): string | undefined {
  if (status === "unused") return expires_at;
  return status === "redeemed" && !outcome ? confirmBy : undefined;
}
