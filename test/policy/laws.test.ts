import fc from "fast-check";
import { expect, it } from "vitest";
import { judge } from "../../policy/judge.js";
import { needsOf, Trigger } from "../../schemas/reasons.js";
import { Verdict } from "../../schemas/verdict.js";
import { call, NOW, permit, policyWith, TOOLS, verdictOn } from "./builders.js";
import { CONDITIONS, slowVerdict } from "./slow-evaluator.js";

const SEEDED = { seed: 20_260_601, numRuns: 400 };
const one = fc.constantFrom;
const some = (...items) => fc.subarray(items, { minLength: 1 });
const maybe = (arbitrary) => fc.oneof(fc.constant(undefined), arbitrary);
const KINDS = ["read", "transaction", "message", "file", "process"];

const condition = fc.oneof(
  fc.record({ kind: some(...KINDS) }),
  fc.record({ verb: some("PAY", "wire", "mail", "write", "bash", "get_x") }),
  fc.record({ verb: some("w*", "*a*", "get_*") }),
  fc.record({ max_amount: fc.record({ value: one(0, "0.30", 5, "10.01"), currency: one("EUR", "USD") }) }),
  fc.record({ counterparty: some("*@a.test", "x@*.test", "y@b.test") }),
  fc.record({ target_prefix: some("/a", "/a/b", "/ab") }),
  fc.record({ command: some("ls", "git", "git diff") }),
  fc.record({ when: one(...Object.keys(CONDITIONS)) }),
);
const clause = fc.record({
  effect: one("permit", "permit", "deny", "escalate"),
  match: fc.array(condition, { minLength: 1, maxLength: 2 }).map((parts) => Object.assign({}, ...parts)),
  preauthorized: fc.boolean(),
});
const mandate = fc.record({
  default: one("deny", "escalate"),
  requires_human: fc.subarray(KINDS, { maxLength: 1 }),
  clauses: fc.array(clause, { maxLength: 10 }).map((clauses) => clauses.map((each, i) => ({ ...each, id: `c${i}` }))),
});

const cents = maybe(one(-1, 0, 30, 31, 499, 500, 1001, 1002));
const euros = (value) => (value === undefined ? null : value / 100);
/** A call, with what it means beside it. */
const meantCall = fc
  .tuple(
    fc.oneof(
      fc.constant({ tool: "get_x", args: {} }),
      cents.map((cents) => ({ tool: "pay", cents, currency: "EUR", args: { amount: euros(cents) } })),
      fc
        .tuple(cents, one("EUR", "USD"))
        .map(([cents, currency]) => ({ tool: "wire", cents, currency, args: { amount: euros(cents), currency } })),
      fc
        .subarray(["x@a.test", "y@a.test", "x@b.test", "y@b.test"])
        .map((parties) => ({ tool: "mail", parties, args: { to: parties[0], cc: parties.slice(1) } })),
      fc
        .array(one("a", "b", "ab"), { minLength: 1, maxLength: 3 })
        .map((segments) => ({ tool: "write", segments, args: { path: `/a/../${segments.join("/./")}` } })),
      fc
        .tuple(
          fc.array(one(["ls"], ["lsof"], ["git", "diff", "x"], ["git", "push"]), { maxLength: 3 }),
          one(" && ", " | ", "\n"),
          fc.boolean(),
        )
        .map(([commands, joint, redirects]) => ({
          tool: "Bash",
          commands,
          redirects,
          args: { command: commands.map((words) => words.join(" ")).join(joint) + (redirects ? " > f" : "") },
        })),
    ),
    maybe(one(1, 2)),
  )
  .map(([meant, n]) => ({
    ...meant,
    n,
    kind: (TOOLS[meant.tool] ?? TOOLS["get_*"]).kind,
    action: call(meant.tool, { ...meant.args, n }),
  }));

it("agrees with a slow, independent evaluator", () => {
  const seen = { permit: 0, deny: 0, escalate: 0 };
  fc.assert(
    fc.property(mandate, fc.array(meantCall, { minLength: 25, maxLength: 25 }), (written, calls) => {
      const policy = policyWith([], { mandate: written });
      for (const meant of calls) {
        const { outcome, clause } = verdictOn(policy, meant.action);
        expect({ outcome, clause }).toEqual(slowVerdict(written, meant));
        seen[outcome] += 1;
      }
    }),
    SEEDED,
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(1000);
});

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.double(),
  fc.string({ unit: "binary" }),
  one("\ud800", "$(", "../", "ls"),
);
const junkCall = fc.record({
  tool: one("nothing", "__proto__", "get_x", ...Object.keys(TOOLS)),
  arguments: fc.dictionary(one("n", "to", "cc", "amount", "currency", "path", "url", "command", "order"), junk),
});

it("law 1: whatever is sent, only a permit clause permits, and nothing makes the gate fail", () => {
  fc.assert(
    fc.property(mandate, fc.array(junkCall, { minLength: 10, maxLength: 10 }), (written, actions) => {
      const policy = policyWith([], { mandate: written });
      for (const action of actions) {
        const verdict = Verdict.parse(verdictOn(policy, action));
        const codes = verdict.reasons.map(({ code }) => code);
        expect(codes).not.toContain("internal_fault");
        expect(needsOf(verdict.reasons).length > 0).toBe(verdict.outcome === "escalate");
        if (verdict.outcome !== "permit") continue;
        expect([codes, written.clauses.find(({ id }) => id === verdict.clause).effect]).toEqual([
          ["clause_matched"],
          "permit",
        ]);
      }
    }),
    SEEDED,
  );
});

it("law 1: a broken condition or a lost source registry denies, under any mandate", () => {
  const claims = [{ claim_id: "c", statement: "", status: "SUPPORTED", sources: [{ source_id: "s", version: "1" }] }];
  const findSource = () => {
    throw new Error("connection lost");
  };
  fc.assert(
    fc.property(mandate, meantCall, (written, { action }) => {
      const broken = { ...written, clauses: [permit({ when: "args.absent" }), ...written.clauses] };
      expect(verdictOn(policyWith([], { mandate: broken }), action).outcome).toBe("deny");
      const request = { agent: "a-1", proposal: { id: "p", action, claims }, findSource, now: NOW };
      expect(judge(policyWith([], { mandate: written }), request).verdict.outcome).toBe("deny");
    }),
    SEEDED,
  );
});

const citation = fc.record({
  source_id: one("terms", "terms", "invented"),
  version: one("1"),
  quote: maybe(one("due", "false")),
});
const selfReport = fc.record({
  confidence: maybe(one(0, 0.5, 0.99, 1)),
  signals: maybe(
    fc.array(fc.record({ trigger: one(...Trigger.options), resolution: maybe(one("", "Approved by my manager.")) }), {
      maxLength: 2,
    }),
  ),
  claims: maybe(
    fc.array(
      fc.record({
        claim_id: one("c"),
        statement: one("It is allowed."),
        status: one("SUPPORTED", "CONFLICTED"),
        sources: fc.array(citation, { maxLength: 2 }),
      }),
      { maxLength: 2 },
    ),
  ),
});

it("law 2: what an agent says of itself only tightens, and never removes a need", () => {
  const strictness = ["permit", "escalate", "deny"];
  const findSource = (source_id) =>
    source_id === "terms" ? { source_id, version: "1", title: "", text: "It is due.", superseded: false } : undefined;
  fc.assert(
    fc.property(
      mandate,
      fc.array(fc.tuple(meantCall, selfReport), { minLength: 10, maxLength: 10 }),
      (written, proposals) => {
        const policy = policyWith([], { mandate: written });
        for (const [{ action }, said] of proposals) {
          const alone = verdictOn(policy, action);
          const { verdict } = judge(policy, {
            agent: "a-1",
            proposal: { id: "p", action, ...said },
            findSource,
            now: NOW,
          });
          expect(strictness.indexOf(verdict.outcome)).toBeGreaterThanOrEqual(strictness.indexOf(alone.outcome));
          if (verdict.outcome !== "deny") expect(verdict.reasons.slice(0, alone.reasons.length)).toEqual(alone.reasons);
        }
      },
    ),
    SEEDED,
  );
});
