import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { configProblems } from "../../policy/checks/config.js";
import { configWarnings } from "../../policy/checks/warnings.js";
import { compilePolicy } from "../../policy/compile.js";
import { termsOf } from "../../policy/standing/cover.js";
import { standingChoices } from "../../policy/standing/words.js";
import { Config } from "../../schemas/config.js";
import { toCandidate } from "../../services/gate/proposals/candidate.js";
import { withStanding } from "../../services/gate/standing/rules.js";
import { call, SHOP } from "./shop-config.js";

const at = (minute) => new Date(Date.UTC(2030, 0, 1, 0, minute));
const configWith = (clause, tools = SHOP.tools) => ({
  ...SHOP,
  tools,
  mandates: [{ ...SHOP.mandates[0], clauses: [{ id: "c", effect: "escalate", ...clause }] }],
  routes: SHOP.routes.slice(-1),
});

describe("for any clause, approval and later calls", () => {
  const tool = {
    kind: "transaction",
    target: "args.on",
    counterparty: "args.to",
    amount: "args.amount",
    currency: "args.currency",
  };
  const two = (a, b) => fc.constantFrom(a, a, a, a, a, b);
  const calls = fc.record({
    agent: two("a", "b"),
    run: two("r1", "r2"),
    verb: two("pay", "wire"),
    target: fc.constantFrom("x", "x", "x", "x", "y", null),
    counterparty: fc.constantFrom("p", "p", "p", "p", "q", null),
    amount: fc.constantFrom(9, 10, 10, 11),
    currency: two("EUR", "USD"),
    signal: two(false, true),
    minute: fc.constantFrom(0, 1, 29, 30, 59, 60),
  });
  const standings = fc.record({
    max: fc.constant("1h"),
    count: fc.integer({ min: 1, max: 4 }),
    same: fc.subarray(["verb", "target", "counterparty"]),
  });

  function candidateOf(policy, { agent, run, verb, target, counterparty, amount, currency, signal, minute }) {
    const action = call(verb, {
      amount,
      currency,
      ...(target && { on: target }),
      ...(counterparty && { to: counterparty }),
    });
    const proposal = { id: "p", action, run, ...(signal && { signals: [{ trigger: "ambiguity" }] }) };
    return toCandidate(policy, { agent, proposal }, {}, at(minute));
  }

  it("a call is covered exactly if it is within the scope, the count and the time", () => {
    const seen = { covered: 0, pastCount: 0, pastTime: 0 };
    const lengths = fc.constantFrom("30m", "1h", "run");
    const property = fc.property(
      standings,
      lengths,
      calls,
      fc.array(calls, { minLength: 15, maxLength: 30 }),
      (standing, length, first, later) => {
        const policy = compilePolicy(
          Config.parse(configWith({ match: { kind: ["transaction"] }, standing }, { pay: tool, wire: tool })),
        );
        const { offer } = candidateOf(policy, first);
        const people = { id: "sta", approvers: ["lee"], reviews: [{ route: "rest", approvers: ["lee"] }], used: 0 };
        const held = offer ? termsOf(offer, [length], at(0)).map((terms) => ({ ...terms, ...people })) : [];
        let allowed = 0;
        for (const next of later) {
          const inScope =
            ["agent", "currency", ...standing.same, ...(length === "run" ? ["run"] : [])].every(
              (field) => first[field] !== null && next[field] === first[field],
            ) &&
            next.amount <= first.amount &&
            !next.signal;
          const inTime = next.minute < (length === "30m" ? 30 : 60);
          const expected = inScope && inTime && allowed < standing.count;
          const candidate = candidateOf(policy, next);
          const { verdict } = withStanding(
            candidate,
            { verdict: candidate.judgement.verdict, evidenceRounds: 0 },
            held,
            at(next.minute),
          );
          expect(verdict.outcome).toBe(expected ? "permit" : "escalate");
          if (expected) held[0].used = ++allowed;
          if (inScope) seen[expected ? "covered" : inTime ? "pastCount" : "pastTime"] += 1;
        }
      },
    );
    fc.assert(property, { seed: 15, numRuns: 200 });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(30);
  });
});

describe("validate", () => {
  const standing = { max: "1h", same: [] };
  const messages = (problems) => problems.map(({ message }) => message).join("\n");

  it.for([
    [{ effect: "permit", match: { verb: ["edit"] }, standing }, "goes on an escalate clause"],
    [{ match: { verb: ["pay"] }, standing }, 'needs a "count"'],
    [{ match: { kind: ["transaction"] }, standing }, 'needs a "count"'],
    [{ match: {}, standing }, 'needs a "count"'],
  ])("refuses %j", ([clause, message]) => {
    expect(messages(configProblems(configWith(clause)))).toContain(message);
  });

  it.for([
    ["ship", [], "irreversible"],
    ["promote", [], "requires_human"],
    ["edit", ["counterparty"], "has a counterparty"],
    ["edit", ["command"], "has a command"],
  ])("warns that nothing would be offered for %s with %j", ([verb, same, message]) => {
    const config = configWith({ match: { verb: [verb] }, standing: { ...standing, same } });
    expect(configProblems(config)).toEqual([]);
    expect(messages(configWarnings(compilePolicy(Config.parse(config)), at(0)))).toContain(message);
  });
});

it("a form lists no length beyond max, and a run only if there is one", () => {
  expect(standingChoices({ max: "60m" })).toEqual(["15m", "60m"]);
  expect(standingChoices({ max: "1d", run: "r" })).toEqual(["15m", "1h", "8h", "1d", "run"]);
});
