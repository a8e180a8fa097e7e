import { hmacHex, sameText, subkey } from "./derivation.js";
import type { Secrets } from "./secret.js";

/** Seals values that leave the bus and must come back unchanged, such as cookies and links. They are signed, not hidden. */
export class Seals {
  readonly #current: Buffer;
  readonly #accepted: Buffer[];

  constructor(secrets: Secrets) {
    this.#current = subkey(secrets[0], "seals");
    this.#accepted = secrets.map((secret) => subkey(secret, "seals"));
  }

  seal(purpose: string, value: unknown, expiresAt: Date): string {
    const payload = Buffer.from(JSON.stringify([expiresAt.getTime(), value])).toString("base64url");
    return `${payload}.${hmacHex(this.#current, `${purpose}.${payload}`)}`;
  }

  /** Returns the value, unless the token is forged, expired, or sealed for another purpose. */
  open<Value>(purpose: string, token: string, now: Date): Value | undefined {
    const [payload = "", mac = "", ...rest] = token.split(".");
    if (rest.length > 0) return undefined;
    if (!this.#accepted.some((key) => sameText(mac, hmacHex(key, `${purpose}.${payload}`)))) return undefined;
    const [expiresAtMs, value]: [number, Value] = JSON.parse(Buffer.from(payload, "base64url").toString());
    return now.getTime() < expiresAtMs ? value : undefined;
  }
}
