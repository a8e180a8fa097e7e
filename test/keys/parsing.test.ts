import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sharedOpener } from "../../platform/bus/record-opener.js";
import { openRecord, signedRecord } from "../../platform/bus/records.js";
import { Keyring, keyIdOf } from "../../platform/keys/keyring.js";
import { Seals } from "../../platform/keys/seals.js";
import { Signer } from "../../platform/keys/signer.js";
import { exactAmount } from "../../policy/amount.js";
import { EVENT_NAMES } from "../../schemas/events/catalogue.js";
import { traceparentOf } from "../../schemas/events/envelope.js";
import { Duration, durationMs, NAME_PATTERN } from "../../schemas/primitives.js";
import { KeyRole } from "../../schemas/roles.js";
import { edited } from "./edits.js";

const SECRETS = ["a-secret-for-tests-0123456789abcdef"];
const keys = new Keyring(SECRETS);
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 7420, numRuns: 400 });
const digits = (maxLength) => fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: 1, maxLength });

describe("a key", () => {
  const name = fc.oneof(fc.stringMatching(NAME_PATTERN), fc.constantFrom("a.0123abcd.1", "a".repeat(128)));

  it("gives back its role and its name, whatever they look like", () => {
    holds(fc.constantFrom(...KeyRole.options), name, fc.integer({ min: 1, max: 999_999_999 }), (role, name, serial) => {
      const key = keys.issue({ role, name }, serial);
      expect(new Keyring(SECRETS).authenticate(key)).toEqual({ role, name, keyId: keyIdOf(key) });
    });
  });

  it("is refused after any edit", () => {
    holds(edited(keys.issue({ role: "agent", name: "bank-1" })), (key) => keys.authenticate(key) === undefined);
  });
});

it("refuses a grant after any edit", () => {
  const signer = new Signer(SECRETS);
  const digest = `sha256:${"0".repeat(64)}`;
  const claims = {
    ...{ jti: `grt_${"0".repeat(32)}`, sub: "a", proposal_id: "p", digest, basis: "mandate", needs: [], approvers: [] },
    ...{ mandate: { id: "m", version: digest }, iat: 1, exp: 2 },
  };
  expect(signer.verifyGrant(signer.signGrant(claims))).toEqual(claims);
  expect(new Signer(SECRETS).verifyGrant(signer.signGrant(claims))).toEqual(claims);
  expect(signer.verifyGrant(signer.sign("escbus-checkpoint+jwt", claims))).toBeUndefined();
  holds(edited(signer.signGrant(claims)), (grant) => signer.verifyGrant(grant) === undefined);
});

describe("a seal", () => {
  const seals = new Seals(SECRETS);
  const [before, end] = [new Date(999), new Date(1000)];

  it("opens for its own purpose, until its time", () => {
    holds(fc.string({ unit: "binary" }), (value) => {
      const token = seals.seal("a", value, end);
      const opened = [seals.open("a", token, before), seals.open("b", token, before), seals.open("a", token, end)];
      expect(opened).toEqual([value, undefined, undefined]);
    });
  });

  it("is refused after any edit", () => {
    holds(edited(seals.seal("a", "dana", end)), (token) => seals.open("a", token, before) === undefined);
  });
});

describe("a record", () => {
  const key = keys.issue({ role: "agent", name: "bank-1" });
  const envelope = { id: "1", source: "agent:bank-1", time: "2030-01-01T00:00:00Z", data: { run: "r", level: "L1" } };
  const json = (more) => JSON.stringify({ specversion: "1.0", type: "escbus.run-started.v1", ...envelope, ...more });
  const signed = (value, topic = "run-started") => signedRecord(key, { topic, key: null, value: Buffer.from(value) });

  it("reads the same in a frame, whatever the schema's id", () => {
    holds(fc.uint8Array({ minLength: 4, maxLength: 4 }), (id) => {
      const framed = Buffer.concat([Buffer.of(0), id, Buffer.from(json())]);
      expect(openRecord(keys, signed(framed))).toEqual({ event: { name: "run-started", ...envelope } });
    });
  });

  it("is refused after any edit", () => {
    holds(edited(json()), (text) => {
      expect(openRecord(keys, { ...signed(json()), value: Buffer.from(text) }).reason).toMatch(/^bad signature/);
    });
  });

  it("gives a reason for any signed bytes, framed or not", () => {
    const bytes = fc.oneof(fc.uint8Array(), fc.json().map(Buffer.from));
    holds(fc.constantFrom([], [0], [0, 0, 0, 0, 1]), bytes, (frame, value) => {
      expect(openRecord(keys, signed([...frame, ...value])).reason).toMatch(/^unreadable/);
    });
  });

  it("gives a reason for any signed data on any topic", () => {
    holds(fc.constantFrom(...EVENT_NAMES), fc.jsonValue(), (name, data) => {
      const { reason } = openRecord(keys, signed(json({ type: `escbus.${name}.v1`, data }), name));
      expect(reason).toMatch(/^(invalid|not the signer's to write)/);
    });
  });

  it("is read without a traceparent that is not one", () => {
    holds(fc.string({ unit: "binary" }), (traceparent) => {
      expect(openRecord(keys, signed(json({ traceparent })))).toEqual({ event: { name: "run-started", ...envelope } });
    });
  });
});

it("opens a service's record once for a process, but not on another topic or once its key is revoked", () => {
  const revoked = [];
  const open = sharedOpener(new Keyring(SECRETS, () => revoked));
  const key = keys.issue({ role: "service", name: "gate" });
  const head = { specversion: "1.0", type: "escbus.run-started.v1", id: "1", source: "agent:a" };
  const value = Buffer.from(JSON.stringify({ ...head, time: "2030-01-01T00:00:00Z", data: { run: "r", level: "L1" } }));
  const record = signedRecord(key, { topic: "run-started", key: null, value });
  const { event } = open(record);
  expect(event.data).toEqual({ run: "r", level: "L1" });
  expect(open({ ...record }).event).toBe(event);
  expect(open({ ...record, topic: "unit-finished" }).reason).toMatch(/^unreadable/);
  revoked.push(keyIdOf(key));
  expect(open(record).reason).toMatch(/^bad signature/);
});

it("takes a traceparent only in the form of version 00, with ids that are not zero", () => {
  const parts = ["00", "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "01"];
  const zeroed = [1, 2].map((index) => parts.with(index, "0".repeat(parts[index].length)).join("-"));
  expect([parts.join("-"), ...zeroed].map(traceparentOf)).toEqual([parts.join("-"), undefined, undefined]);
  holds(edited(parts.join("-")), (text) => {
    const shape = [...text].map((char) => ("0123456789abcdef".includes(char) ? "x" : char === "-" ? "-" : "?"));
    const isOne = text.startsWith("00") && shape.join("") === parts.join("-").replace(/\w/g, "x");
    expect(traceparentOf(text)).toBe(isOne ? text : undefined);
  });
});

describe("a duration", () => {
  const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

  it("is its count of units, up to 36500 days", () => {
    holds(fc.integer({ min: 1, max: 999_999_999 }), fc.constantFrom(...Object.keys(UNIT_MS)), (count, unit) => {
      const [{ data }, ms] = [Duration.safeParse(count + unit), count * UNIT_MS[unit]];
      expect(data && durationMs(data)).toBe(ms <= 36_500 * UNIT_MS.d ? ms : undefined);
    });
  });

  it("is refused, or is a whole and positive time, after any edit", () => {
    holds(edited("15m"), (text) => {
      const { data } = Duration.safeParse(text);
      return data === undefined || (Number.isInteger(durationMs(data)) && durationMs(data) > 0);
    });
  });
});

describe("an amount", () => {
  it("keeps every digit, up to 30 on each side", () => {
    holds(digits(33), digits(33), (whole, part) => {
      const scaled = exactAmount(`${whole}.${part}`)?.times(`1e${part.length}`).toFixed();
      expect(scaled).toBe(Math.max(whole.length, part.length) <= 30 ? String(BigInt(whole + part)) : undefined);
    });
  });

  it("is refused, or is the number that it looks like and not negative", () => {
    holds(fc.oneof(fc.anything(), fc.double(), edited("12.50")), (value) => {
      const amount = exactAmount(value);
      if (amount) expect([amount.s, amount.toNumber()]).toEqual([1, Math.abs(Number(value))]);
      if (amount) expect(Number(value)).toBeGreaterThanOrEqual(0);
    });
  });
});
