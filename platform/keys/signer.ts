import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { LRUCache } from "lru-cache";
import { compiled } from "../../schemas/compiled.js";
import { GrantClaims } from "../../schemas/grant.js";
import type { Jwks } from "../../schemas/routes/platform.js";
import { fingerprint, subkey } from "./derivation.js";
import type { Secrets } from "./secret.js";

/** These bytes precede an Ed25519 seed in PKCS #8, by RFC 8410. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const KEPT_GRANT_BYTES = 1024 * 1024;
const GRANT_TYPE = "escbus-grant+jwt";

interface KeyPair {
  kid: string;
  privateKey: KeyObject;
  publicKey: KeyObject;
}

function keyPair(secret: string): KeyPair {
  const key = Buffer.concat([PKCS8_PREFIX, subkey(secret, "signing")]);
  const privateKey = createPrivateKey({ key, format: "der", type: "pkcs8" });
  return { kid: fingerprint(secret), privateKey, publicKey: createPublicKey(privateKey) };
}

/** Gives a grant's `iat` and `exp`. JWT times are whole seconds, and rounding never shortens the time that was promised. */
export function grantTimes(issuedAt: Date, ttlMs: number): { iat: number; exp: number } {
  return { iat: Math.floor(issuedAt.getTime() / 1000), exp: Math.ceil((issuedAt.getTime() + ttlMs) / 1000) };
}

function encoded(value: unknown): string {
  return Buffer.from(JSON.stringify(value)).toString("base64url");
}

function header(type: string, { kid }: KeyPair): string {
  return encoded({ alg: "EdDSA", typ: type, kid });
}

/**
 * Signs EdDSA JWTs that any JOSE library can verify. It calls node:crypto itself because WebCrypto, which jose uses, costs
 * several times as much on the hot path. It never parses a header: only the exact ones that it writes are accepted.
 */
export class Signer {
  readonly #current: KeyPair;
  /** Each key pair is found by the header of its grants. */
  readonly #accepted: Map<string, KeyPair>;
  /** Verifying costs more than the rest of a redemption, and proves nothing new of a token that this process made. */
  readonly #issued = new LRUCache<string, true>({
    maxSize: KEPT_GRANT_BYTES,
    sizeCalculation: (_, token) => token.length,
  });

  constructor([current, ...others]: Secrets) {
    this.#current = keyPair(current);
    this.#accepted = new Map([this.#current, ...others.map(keyPair)].map((pair) => [header(GRANT_TYPE, pair), pair]));
  }

  sign(type: string, claims: object): string {
    const signed = `${header(type, this.#current)}.${encoded(claims)}`;
    return `${signed}.${sign(null, Buffer.from(signed), this.#current.privateKey).toString("base64url")}`;
  }

  signGrant(claims: GrantClaims): string {
    const token = this.sign(GRANT_TYPE, claims);
    this.#issued.set(token, true);
    return token;
  }

  /** Returns the claims of a grant that this bus signed. Expiry and use are the caller's to check. */
  verifyGrant(token: string): GrantClaims | undefined {
    if (!this.#issued.delete(token) && !this.#isSigned(token)) return undefined;
    const [, payload = ""] = token.split(".");
    return compiled(GrantClaims).parse(JSON.parse(Buffer.from(payload, "base64url").toString()));
  }

  jwks(): Jwks {
    const keys = Array.from(this.#accepted.values(), ({ kid, publicKey }) => {
      const { x = "" } = publicKey.export({ format: "jwk" });
      return { kty: "OKP", crv: "Ed25519", x, kid, alg: "EdDSA", use: "sig" };
    });
    return { keys };
  }

  #isSigned(token: string): boolean {
    const [head = "", payload = "", signature = "", ...rest] = token.split(".");
    const pair = this.#accepted.get(head);
    const bytes = Buffer.from(signature, "base64url");
    // Node's decoder skips what is not base64, so many texts would otherwise stand for one signature.
    if (!pair || rest.length > 0 || bytes.toString("base64url") !== signature) return false;
    return verify(null, Buffer.from(`${head}.${payload}`), pair.publicKey, bytes);
  }
}
