import { hash } from "node:crypto";

export const MASK = "[secret]";

/** This recognizes a secret argument in a later result, though the secret itself is never stored. */
export interface SecretDigest {
  length: number;
  digest: string;
}

export function secretDigest(secret: string): SecretDigest {
  return { length: secret.length, digest: hash("sha256", secret) };
}

/** Masks each of these secrets wherever no letter or digit touches it. */
export function withoutSecrets(text: string, secrets: readonly SecretDigest[]): string {
  return secrets.reduce((masked, { length, digest }) => {
    const stretches = new RegExp(`(?<![A-Za-z0-9])(?=([^]{${length}})(?![A-Za-z0-9]))`, "g");
    const candidates = new Set(Array.from(masked.matchAll(stretches), ([, stretch = ""]) => stretch));
    const secret = [...candidates].find((each) => hash("sha256", each) === digest);
    return secret === undefined ? masked : masked.replaceAll(secret, MASK);
  }, text);
}

export function withoutKnownSecrets(text: string, secrets: readonly string[]): string {
  return secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}
