import fc from "fast-check";
import { expect, it } from "vitest";
import { ClaimLedger } from "../../sdk/index.js";

const source = (source_id) => ({ source_id, version: "1", quote: "q" });
const claim = (status, more) => ({ claim_id: "c1", statement: "Refunds take 30 days.", status, ...more });

it("keeps every source and the weakest status through a hand-off", () => {
  const first = new ClaimLedger().add("reader", claim("PARTIALLY_SUPPORTED", { sources: [source("a")] }));
  const second = ClaimLedger.from(`\uFEFF${JSON.stringify(first)}\r\n`);
  second.add("writer", claim("SUPPORTED", { sources: [source("a"), source("b")] })).add("editor", claim("SUPPORTED"));
  expect(second.claims()).toEqual([claim("PARTIALLY_SUPPORTED", { sources: [source("a"), source("b")] })]);
});

it("keeps two readings of one claim apart, as conflicted", () => {
  const dated = (effective_date, id) => claim("SUPPORTED", { effective_date, sources: [source(id)] });
  const ledger = new ClaimLedger().add("a", dated("2026-01-01", "a")).add("b", dated("2026-03-01", "b"));
  expect(ledger.claims("c1")).toEqual([
    { ...dated("2026-01-01", "a"), claim_id: "c1~1", status: "CONFLICTED" },
    { ...dated("2026-03-01", "b"), claim_id: "c1~2", status: "CONFLICTED" },
  ]);
});

it("merges to the same ledger in any order, however often", () => {
  const entry = fc.record({
    worker: fc.constantFrom("a", "b"),
    claim: fc.record({
      claim_id: fc.constantFrom("c1", "c2"),
      statement: fc.constantFrom("yes", "no"),
      status: fc.constantFrom("SUPPORTED", "NOT_VERIFIED"),
      sources: fc.array(fc.constantFrom("x", "y").map(source), { maxLength: 2 }),
    }),
  });
  const property = fc.property(fc.array(entry), fc.array(entry), (one, other) => {
    const forward = ClaimLedger.from(one).merge(ClaimLedger.from(other));
    const backward = ClaimLedger.from(other).merge(ClaimLedger.from(one), forward);
    expect(JSON.stringify([backward, backward.claims()])).toBe(JSON.stringify([forward, forward.claims()]));
  });
  fc.assert(property, { seed: 6 });
});

it("refuses what is not a ledger, a claim, or one of its ids", () => {
  expect(() => ClaimLedger.from("{oops")).toThrow("not a saved claim ledger");
  expect(() => ClaimLedger.from("[null]")).toThrow("needs a worker");
  expect(() => new ClaimLedger().add("a", claim("TRUE"))).toThrow("needs a worker");
  expect(() => new ClaimLedger().claims("c9")).toThrow('no claim "c9"');
});
