import type { Seals } from "./seals.js";

const PURPOSE = "sign-in";

export const SIGN_IN_LINK_PATH = "/sign-in/link";

/** No link lasts longer than this, however long its escalation stays open. */
export const MAX_LINK_LIFETIME_MS = 24 * 3_600_000;

/** The notifier seals these into mail, and authorization opens them. */
export interface SignInLink {
  /** Authorization lets each id sign in once. */
  id: string;
  role: "reviewer" | "operator" | "auditor";
  name: string;
  /** The browser goes on to this path. */
  next?: string;
  /** If a key asked for the link, this is its id. */
  keyId?: string;
  /** Signing out everywhere ends the links that were made before. A link from an older release lacks this. */
  issuedAt?: string;
}

export function signInUrl(seals: Seals, publicUrl: string, link: SignInLink, expiresAt: Date): string {
  return `${publicUrl}${SIGN_IN_LINK_PATH}?token=${seals.seal(PURPOSE, link, expiresAt)}`;
}

export function openSignInToken(seals: Seals, token: string, now: Date): SignInLink | undefined {
  return seals.open<SignInLink>(PURPOSE, token, now);
}
