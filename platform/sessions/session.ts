import type { ServiceContext } from "../bus/service.js";
import type { SignInLink } from "../keys/sign-in-link.js";

export const SESSION_LIFETIME_MS = 12 * 60 * 60 * 1000;

export type Person = Pick<SignInLink, "role" | "name" | "keyId">;

export interface Session extends Person {
  id: string;
  startedAt: string;
}

/** Returns false once the key that they signed in with is revoked, or a reviewer is removed from the configuration. */
export function maySignIn(
  { keys, policy }: Pick<ServiceContext, "keys" | "policy">,
  { role, name, keyId }: Person,
): boolean {
  return (keyId === undefined || keys.accepts(keyId)) && (role !== "reviewer" || policy().people.has(name));
}
