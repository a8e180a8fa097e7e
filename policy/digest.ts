import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import type { Proposal } from "../schemas/proposal.js";

/** Returns the RFC 8785 form. It throws for a value that has none: a lone surrogate, or a number that isn't finite. */
export function canonical(value: unknown): string {
  const text = canonicalize(value);
  if (text === undefined) throw new TypeError("The value is not JSON.");
  return text;
}

export function digestOf(value: unknown): string {
  return `sha256:${hash("sha256", hashedForm(value))}`;
}

export function proposalDigest(agent: string, { action, question }: Pick<Proposal, "action" | "question">): string {
  return digestOf(action ? { agent, action } : { agent, question });
}

function hashedForm(value: unknown): string {
  try {
    return canonical(value);
  } catch {
    // Such an action is always denied, but the denial is recorded under a digest. No JSON text starts with "!".
    return `!${fallbackForm(value, 0)}`;
  }
}

const MAX_FALLBACK_DEPTH = 256;

function fallbackForm(value: unknown, depth: number): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (depth > MAX_FALLBACK_DEPTH) return "…";
  if (Array.isArray(value)) return `[${value.map((item) => fallbackForm(item, depth + 1))}]`;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${fallbackForm(item, depth + 1)}`)}}`;
}
