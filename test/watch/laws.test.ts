import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { configProblems } from "../../policy/checks/config.js";
import { judge } from "../../policy/judge.js";
import { asEnforced, evaluateInForce } from "../../policy/watch.js";
import { watchWarnings } from "../../policy/watch-warnings.js";
import { Verdict } from "../../schemas/verdict.js";
import { brief, call, deny, escalate, NOW, permit, policyWith } from "../policy/builders.js";

const SEEDED = { seed: 20_260_615, numRuns: 300 };
const one = fc.constantFrom;
const some = (...items) => fc.subarray(items, { minLength: 1 });

const clause = fc.record({
  effect: one("permit", "deny", "escalate"),
  match: fc.oneof(
    fc.record({ kind: some("read", "transaction", "message", "process") }),
    fc.record({ verb: some("pay", "wire", "mail", "bash", "get_*") }),
    fc.record({ max_amount: fc.record({ value: one(5, 50), currency: one("EUR") }) }),
    fc.record({ command: some("ls", "rm") }),
    fc.record({ does: some("read", "delete", "unknown") }),
    fc.record({ when: one("args.amount > 7", "true") }),
  ),
  enforce: fc.boolean(),
  preauthorized: fc.boolean(),
});
const clauses = fc.array(clause, { maxLength: 6 }).map((all) => all.map((each, i) => ({ id: `c${i}`, ...each })));
const rest = fc.record({ default: one("escalate", "deny"), requires_human: fc.subarray(["message"]) });
const action = fc.oneof(
  fc.record({ to: one("x", "y"), amount: one(1, 10, 100, -1, "lots") }).map((args) => call("pay", args)),
  one(call("wire", { amount: 3, currency: "EUR" }), call("mail", { to: "x@a.test" }), call("get_x")),
  one("ls", "rm -r x", "ls && rm x").map((command) => call("Bash", { command })),
  one(call("refund", { order: "1" }), call("unheard_of")),
);
const says = fc.record({ signals: fc.subarray([{ trigger: "security_flag" }]) });

const watching = (list, mandate = {}, more = {}) =>
  policyWith(list, { mandate: { ...mandate, mode: "watch" }, ...more });
const verdictOf = (policy, action, more = {}) =>
  judge(policy, { agent: "a-1", proposal: { id: "p", action, ...more }, findSource: () => undefined, now: NOW })
    .verdict;
const law = (holds) => fc.assert(fc.property(clauses, rest, action, says, holds), SEEDED);
const question = { situation: "Two orders match.", decision_required: "Which one?" };

describe("for any mandate that only watches", () => {
  it("lets every call go on if no clause is enforced", () => {
    law((list, mandate, action, says) => {
      const unenforced = list.map((each) => ({ ...each, enforce: false }));
      expect(brief(verdictOf(watching(unenforced, mandate), action, says))).toBe("permit watched");
    });
  });

  it("marks every permit and nothing else, with what enforcing gives", () => {
    law((list, mandate, action, says) => {
      const verdict = Verdict.parse(verdictOf(watching(list, mandate), action, says));
      const { outcome, clause, reasons } = verdictOf(policyWith(list, { mandate }), action, says);
      expect(verdict.watched).toEqual(verdict.outcome === "permit" ? { outcome, clause, reasons } : undefined);
    });
  });

  it("gives the same verdict with its watched clauses and without them", () => {
    law((list, mandate, action, says) => {
      const alone = list.filter(({ enforce }) => enforce);
      const [all, few] = [list, alone].map((each) => verdictOf(watching(each, mandate), action, says));
      expect([brief(all), all.clause]).toEqual([brief(few), few.clause]);
    });
  });

  it("denies whatever an enforced clause would deny by itself", () => {
    law((list, mandate, action, says) => {
      const alone = list.filter(({ enforce }) => enforce);
      const expected = verdictOf(policyWith(alone, { mandate: { ...mandate, default: "escalate" } }), action, says);
      if (expected.outcome !== "deny" || alone.length === 0 || action.tool === "unheard_of") return;
      expect(brief(verdictOf(watching(list, mandate), action, says))).toBe(brief(expected));
    });
  });

  it("never permits a call that comes with the agent's question", () => {
    law((list, mandate, action, says) => {
      expect(verdictOf(watching(list, mandate), action, { ...says, question }).outcome).not.toBe("permit");
    });
  });

  it("denies a suspended agent, and everything once it has expired", () => {
    law((list, mandate, action, says) => {
      const suspended = watching(list, mandate, { agents: { "a-*": { suspended: true } } });
      const expired = watching(list, { ...mandate, not_valid_after: "2020-01-01T00:00:00Z" });
      expect(brief(verdictOf(suspended, action, says))).toBe("deny agent_suspended");
      expect(brief(verdictOf(expired, action, says))).toBe("deny mandate_expired");
    });
  });

  it("comes to the same outcome when a grant is redeemed", () => {
    law((list, mandate, action) => {
      const policy = watching(list, mandate);
      const again = evaluateInForce(policy, { agent: "a-1", action, now: NOW });
      expect(again.verdict.outcome).toBe(verdictOf(policy, action).outcome);
    });
  });
});

it("ignores `enforce` in a mandate that enforces", () => {
  law((list, mandate, action, says) => {
    const plain = list.map(({ enforce: _, ...each }) => each);
    const [marked, bare] = [list, plain].map((each) => verdictOf(policyWith(each, { mandate }), action, says));
    expect({ ...marked, mandate: null }).toEqual({ ...bare, mandate: null });
    expect(asEnforced(marked)).toEqual(marked);
  });
});

describe("beside an enforced clause", () => {
  const policy = watching([
    deny({ verb: ["mail"], when: "args.missing > 1" }, { id: "broken" }),
    permit({ kind: ["transaction"] }),
    escalate({ verb: ["pay"] }, { enforce: true }),
  ]);
  const cited = { claim_id: "c", statement: "", status: "SUPPORTED", sources: [{ source_id: "s", version: "1" }] };

  it.each([
    ["a call that an earlier permit covers", call("pay", { amount: 1 }), {}, "escalate clause_matched"],
    ["an amount that can't be read", call("pay", { amount: "lots" }), {}, "deny invalid_amount"],
    ["missing facts", call("refund", { order: "1" }), {}, "deny facts_missing"],
    ["a tool declared as an operation", { kind: "read", verb: "pay", target: "x" }, {}, "deny invalid_request"],
    ["an unknown tool", call("unheard_of"), {}, "permit watched"],
    ["a watched condition that fails", call("mail", { to: "x" }), {}, "permit watched"],
    ["an unknown source for a watched call", call("get_x"), { claims: [cited] }, "permit watched"],
    ["an unknown source for an enforced call", call("pay", { amount: 1 }), { claims: [cited] }, "deny unknown_source"],
    ["a question about an unknown tool", call("unheard_of"), { question }, "escalate question"],
    ["a question as a signal", call("get_x"), { signals: [{ trigger: "question" }] }, "escalate question"],
    ["a question alone", undefined, { question }, "escalate question"],
  ])("judges %s", (_, action, more, expected) => {
    expect(brief(verdictOf(policy, action, more))).toBe(expected);
  });
});

it.each([
  ["cat /p/a && rm /p/b", "deny clause_matched", undefined],
  ["cat /p/a && touch /p/b", "permit watched", "escalate"],
  ["cat /p/a", "permit watched", "permit"],
])("holds for each effect of %s", (command, expected, ifEnforced) => {
  const policy = watching([
    permit({ does: ["read", "delete"], path: ["/p"] }),
    deny({ does: ["delete"] }, { enforce: true }),
  ]);
  const verdict = verdictOf(policy, call("Bash", { command }, { cwd: "/p" }));
  expect([brief(verdict), verdict.watched?.outcome]).toEqual([expected, ifEnforced]);
});

it("loads an enforced deny behind a watched permit, and warns that enforcing won't", () => {
  const policy = watching([permit({ kind: ["transaction"] }), deny({ verb: ["pay"] }, { enforce: true })]);
  expect(configProblems(policy.config)).toEqual([]);
  expect(watchWarnings(policy).map(({ message }) => message)).toEqual([
    expect.stringMatching(/"m" ONLY WATCHES.*except by "deny"/),
    expect.stringMatching(/^once this mandate enforces, clause "deny" is unreachable/),
  ]);
});
