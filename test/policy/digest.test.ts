import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { canonical, digestOf, proposalDigest } from "../../policy/digest.js";
import { publicRows } from "../support/public-data.js";

const sha256 = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

it("passes the published RFC 8785 vectors", (context) => {
  const [values, numbers] = [publicRows(context, "jcs/vectors.jsonl"), publicRows(context, "jcs/numbers.jsonl")];
  expect([values.length, numbers.length]).toEqual([6, 7]);
  for (const { input, output } of values) expect(digestOf(JSON.parse(input))).toBe(sha256(output));
  for (const { ieee754_hex, output } of numbers)
    expect(canonical(Buffer.from(ieee754_hex, "hex").readDoubleBE())).toBe(output);
});

it("covers the agent and the action, or else the question", () => {
  const question = { situation: "s", decision_required: "d" };
  expect(proposalDigest("a", { action: { tool: "t", arguments: { toJSON: 1.0, b: "é" } }, question })).toBe(
    sha256('{"action":{"arguments":{"b":"é","toJSON":1},"tool":"t"},"agent":"a"}'),
  );
  expect(proposalDigest("a", { question })).toBe(
    sha256('{"agent":"a","question":{"decision_required":"d","situation":"s"}}'),
  );
});

it("gives each value with no canonical form a digest of its own", () => {
  const values = [Infinity, -Infinity, null, "Infinity", "\ud800", "\ud801", "\ufffd", "\\ud800"];
  expect(new Set(values.map((a) => digestOf({ a }))).size).toBe(values.length);
  expect(digestOf({ a: Infinity, b: 1 })).toBe(digestOf({ b: 1, a: Infinity }));
  expect(() => canonical({ a: Infinity })).toThrow();
});
