import { NAME_PATTERN } from "../../schemas/primitives.js";
import { type Identity, KeyRole, sourceOf } from "../../schemas/roles.js";
import { fingerprint, hmacHex, sameText, subkey } from "./derivation.js";
import type { Secrets } from "./secret.js";

export interface Principal extends Identity {
  keyId: string;
}

const KEY_ID = new RegExp(`^(service|${KeyRole.options.join("|")}):(.+)\\.([0-9a-f]{8})\\.[1-9]\\d{0,8}$`);
const MAX_REMEMBERED_KEYS = 50_000;

export function keyIdOf(key: string): string {
  return key.slice(0, Math.max(0, key.lastIndexOf(".")));
}

/** Keys are `ROLE:NAME.FINGERPRINT.SERIAL.MAC`. They are derived and never stored, so any replica can check any key. */
export class Keyring {
  readonly #macKeys: Map<string, Buffer>;
  readonly #fingerprint: string;
  readonly #revoked: () => readonly string[];
  readonly #remembered = new Map<string, { principal: Principal; key: string }>();

  constructor(secrets: Secrets, revokedKeyIds: () => readonly string[] = () => []) {
    this.#macKeys = new Map(secrets.map((secret) => [fingerprint(secret), subkey(secret, "keys")]));
    this.#fingerprint = fingerprint(secrets[0]);
    this.#revoked = revokedKeyIds;
  }

  issue(identity: Identity, serial = 1): string {
    const derived = this.#derive(`${sourceOf(identity)}.${this.#fingerprint}.${serial}`);
    if (!derived) throw new Error(`No key can be made for ${sourceOf(identity)} with the serial ${serial}`);
    return derived.key;
  }

  authenticate(key: string): Principal | undefined {
    const known = this.#live(keyIdOf(key));
    return known && sameText(key, known.key) ? known.principal : undefined;
  }

  /** Says who signed these bytes, if the signature is good and the key is not revoked. */
  signerOf(keyId: string, signature: string, value: Buffer): Principal | undefined {
    const known = this.#live(keyId);
    return known && sameText(signature.toLowerCase(), hmacHex(known.key, value)) ? known.principal : undefined;
  }

  /** Says whether a key with this id would be accepted now. What was opened with a key, such as a session, ends with it. */
  accepts(keyId: string): boolean {
    return this.#live(keyId) !== undefined;
  }

  #live(keyId: string): { principal: Principal; key: string } | undefined {
    return this.#revoked().includes(keyId) ? undefined : (this.#remembered.get(keyId) ?? this.#derive(keyId));
  }

  #derive(keyId: string): { principal: Principal; key: string } | undefined {
    const [, role, name = "", print = ""] = (keyId.length < 200 && KEY_ID.exec(keyId)) || [];
    const macKey = this.#macKeys.get(print);
    if (!macKey || !NAME_PATTERN.test(name)) return undefined;
    const known = {
      principal: { role: role as Identity["role"], name, keyId },
      key: `${keyId}.${hmacHex(macKey, keyId)}`,
    };
    if (this.#remembered.size >= MAX_REMEMBERED_KEYS) this.#remembered.clear();
    this.#remembered.set(keyId, known);
    return known;
  }
}
