import type { Proposal } from "../schemas/proposal.js";
import { shortened } from "../schemas/visible.js";
import type { Policy } from "./compile.js";

const MASK = "[secret]";
const MAX_SEARCHED_SECRETS = 64;
const MAX_GROWTH_CHARACTERS = 200;

/** The fields in which an agent writes freely, and the most that each may hold. */
const PROSE_LIMITS = new Map([
  ...["justification", "safe_to_continue", "detail", "resolution", "statement", "quote"].map(withLimit(8000)),
  ...["situation", "decision_required", "recommendation", "consequence"].map(withLimit(8000)),
  ...["label", "scope", "location"].map(withLimit(500)),
]);

function withLimit(characters: number): (field: string) => [string, number] {
  return (field) => [field, characters];
}

/**
 * The proposal as it may be stored and shown. Other arguments stay whole even if they repeat a secret,
 * or an agent could hide a recipient from the reviewer by also sending it as the password.
 */
export function maskSecrets(policy: Policy, proposal: Proposal): Proposal {
  const { action } = proposal;
  if (!action || !("tool" in action)) return proposal;
  const names = policy.catalogue.tools.closest(action.tool)?.source.secret;
  if (!names) return proposal;
  const secrets = Object.entries(action.arguments).filter(([name, value]) => names.includes(name) && value !== null);
  const texts = [...new Set(secrets.flatMap(([, value]) => textsIn(value)))].sort((a, b) => b.length - a.length);
  const masks = Object.fromEntries(secrets.map(([name]) => [name, MASK]));
  return {
    ...(maskProse({ ...proposal, action: undefined }, "", texts) as Proposal),
    action: { ...action, arguments: { ...action.arguments, ...masks } },
  };
}

function textsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return (typeof value === "string" && value.trim()) || typeof value === "number" ? [String(value)] : [];
}

function maskProse(value: unknown, field: string, secrets: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => maskProse(item, field, secrets));
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskProse(item, key, secrets)]));
  }
  const limit = PROSE_LIMITS.get(field);
  if (typeof value !== "string" || limit === undefined) return value;
  if (secrets.length > MAX_SEARCHED_SECRETS) return MASK;
  // The mask can be longer than the secret, and the event must still fit its schema and its topic.
  return shortened(withoutSecrets(value, secrets), Math.min(limit, value.length + MAX_GROWTH_CHARACTERS));
}

function withoutSecrets(text: string, secrets: readonly string[]): string {
  const at = secrets.findIndex((secret) => text.includes(secret));
  const secret = secrets[at];
  if (secret === undefined) return text;
  const shorter = secrets.slice(at + 1);
  return text
    .split(secret)
    .map((piece) => withoutSecrets(piece, shorter))
    .join(MASK);
}
