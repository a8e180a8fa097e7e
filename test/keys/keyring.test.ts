import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, it } from "vitest";
import { Keyring, keyIdOf } from "../../platform/keys/keyring.js";
import { loadSecrets } from "../../platform/keys/secret.js";
import { Signer } from "../../platform/keys/signer.js";

const [OLD, NEW] = ["the-old-secret-0123456789", "the-new-secret-0123456789"];
const BANK = { role: "agent", name: "bank-1" };

describe("a key", () => {
  it("is derived by HKDF and HMAC, as another implementation computes it", () => {
    // From Python's hmac module.
    expect(new Keyring([OLD]).issue(BANK)).toBe(
      "agent:bank-1.1cc85f89.1.3c82532b5a9b910c581d9bf88a15507a4b10dc8d433cf45c5c209259091ebbdc",
    );
  });

  it("is replaced by a higher serial, and revoked alone", () => {
    const revoked = [];
    const keys = new Keyring([OLD], () => revoked);
    const all = [keys.issue(BANK), keys.issue(BANK, 2), keys.issue({ ...BANK, name: "bank-10" })];
    const holders = () => all.map((key) => keys.authenticate(key)?.name);
    expect(holders()).toEqual(["bank-1", "bank-1", "bank-10"]);
    revoked.push(keyIdOf(all[0]));
    expect(holders()).toEqual([undefined, "bank-1", "bank-10"]);
  });

  it("can't be given another role, name or serial", () => {
    const keys = new Keyring([OLD]);
    const key = keys.issue(BANK);
    const edited = [key.replace("agent", "reviewer"), key.replace("bank-1", "bank-2"), key.replace(".1.", ".2.")];
    expect(edited.map((each) => keys.authenticate(each))).toEqual([undefined, undefined, undefined]);
  });
});

it("signs tokens that a JOSE library verifies with the published keys, through a rotation", async () => {
  const token = new Signer([OLD]).sign("test+jwt", { sub: "bank-1" });
  const verify = (secrets) => jwtVerify(token, createLocalJWKSet(new Signer(secrets).jwks()));
  expect((await verify([NEW, OLD])).payload).toEqual({ sub: "bank-1" });
  await expect(verify([NEW])).rejects.toThrow("no applicable key");
});

describe("the secret", () => {
  it("is made once in the data folder, for its owner alone", ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), "escbus-secret-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [secret] = loadSecrets({}, folder);
    expect(secret).toMatch(/^[0-9a-f]{64}$/);
    expect(loadSecrets({ ESCBUS_ACCEPTED_SECRETS: ` ${OLD}, ${NEW},` }, folder)).toEqual([secret, OLD, NEW]);
    expect(statSync(join(folder, "secret")).mode & 0o777).toBe(0o600);
  });

  it.for([
    [{ ESCBUS_SECRET: "short" }, "fewer than 16 characters"],
    [{ ESCBUS_SECRET: NEW, ESCBUS_ACCEPTED_SECRETS: "short" }, "fewer than 16 characters"],
    [{ ESCBUS_SECRET: `${OLD},${NEW}` }, "holds a comma"],
    [{ KAFKA_BROKERS: "kafka:9092" }, "ESCBUS_SECRET is not set"],
  ])("is refused in %o", ([env, message]) => {
    expect(() => loadSecrets(env, "unused")).toThrow(message);
  });
});
