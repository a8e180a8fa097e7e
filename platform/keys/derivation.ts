import { createHmac, hkdfSync, timingSafeEqual } from "node:crypto";

/** Derives a separate 32-byte key for each use of the secret, so that nothing made for one use is valid for another. */
export function subkey(secret: string, use: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "escalation-bus", use, 32));
}

export function fingerprint(secret: string): string {
  return subkey(secret, "fingerprint").toString("hex", 0, 4);
}

export function hmacHex(key: string | Buffer, message: string | Buffer): string {
  return createHmac("sha256", key).update(message).digest("hex");
}

export function sameText(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
