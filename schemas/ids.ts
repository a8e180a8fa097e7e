import { hash } from "node:crypto";

/** Takes 128 bits of SHA-256 over the parts, as hex, so that the same cause always gives the same id. */
export function derivedId(...parts: readonly (string | number)[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 32);
}

/** A proposal has at most one escalation and one grant, so any service can name them. */
export function escalationIdOf(agent: string, proposalId: string): string {
  return `esc_${derivedId("escalation", agent, proposalId)}`;
}

export function grantIdOf(agent: string, proposalId: string): string {
  return `grt_${derivedId("grant", agent, proposalId)}`;
}
