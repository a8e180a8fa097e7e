import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { GrantClaims } from "../../schemas/grant.js";
import type { Jwks } from "../../schemas/routes/platform.js";
import { fingerprint, subkey } from "./derivation.js";
import type { Secrets } from "./secret.js";

/** RFC 8410: what precedes an Ed25519 seed in PKCS #8. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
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

/** A grant's `iat` and `exp`. JWT times are whole seconds, and rounding never shortens the time that was promised. */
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
 * EdDSA JWTs that any JOSE library can verify. It calls node:crypto itself because WebCrypto, which jose uses, costs
 * several times as much on the hot path. It never parses a header: only the exact ones that it writes are accepted.
 */
export class Signer {
  readonly #current: KeyPair;
  readonly #accepted: KeyPair[];

  constructor([current, ...others]: Secrets) {
    this.#current = keyPair(current);
    this.#accepted = [this.#current, ...others.map(keyPair)];
  }

  sign(type: string, claims: object): string {
    const signed = `${header(type, this.#current)}.${encoded(claims)}`;
    return `${signed}.${sign(null, Buffer.from(signed), this.#current.privateKey).toString("base64url")}`;
  }

  signGrant(claims: GrantClaims): string {
    return this.sign(GRANT_TYPE, claims);
  }

  /** The claims of a grant that this bus signed. Expiry and use are the caller's to check. */
  verifyGrant(token: string): GrantClaims | undefined {
    const [head, payload = "", signature = "", ...rest] = token.split(".");
    const pair = this.#accepted.find((candidate) => header(GRANT_TYPE, candidate) === head);
    const bytes = Buffer.from(signature, "base64url");
    // Node's decoder skips what is not base64, so many texts would otherwise stand for one signature.
    if (!pair || rest.length > 0 || bytes.toString("base64url") !== signature) return undefined;
    if (!verify(null, Buffer.from(`${head}.${payload}`), pair.publicKey, bytes)) return undefined;
    return GrantClaims.parse(JSON.parse(Buffer.from(payload, "base64url").toString()));
  }

  jwks(): Jwks {
    const keys = this.#accepted.map(({ kid, publicKey }) => {
      const { x = "" } = publicKey.export({ format: "jwk" });
      return { kty: "OKP", crv: "Ed25519", x, kid, alg: "EdDSA", use: "sig" };
    });
    return { keys };
  }
}
