import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { notNarrower } from "../../policy/narrowing.js";
import { chooseRoutes } from "../../policy/routes.js";
import { call, NOW, policyWith, route, verdictOn } from "./builders.js";

describe("routes", () => {
  const permission = { code: "no_clause_matched", need: "permission", message: "" };
  const flag = { code: "security_flag", need: "judgment", message: "" };
  const chosen = (routes, action, reasons = [permission]) => {
    const policy = policyWith([], { routes: [...routes, route("rest")] });
    const { operation } = verdictOn(policy, action);
    return chooseRoutes(policy, { agent: "a-1", action, operation, reasons }).map(
      ({ need, route }) => `${need}:${route.id}`,
    );
  };
  const large = (currency) => route(`large-${currency}`, { min_amount: { value: "1000", currency } });

  it("lets a signal add a review and never swap one", () => {
    const routes = [route("security", { trigger: ["security_flag"] }), large("EUR")];
    const reasons = [permission, flag, flag, { code: "resource_overrun", message: "resolved" }];
    expect(chosen(routes, call("pay", { amount: 1000 }), reasons)).toEqual([
      "permission:large-EUR",
      "judgment:security",
    ]);
  });

  it("routes a follow-up as the reason that it repeats", () => {
    const repeat = { ...flag, code: "follows_escalation", repeats: "security_flag" };
    expect(chosen([route("security", { trigger: ["security_flag"] })], call("pay"), [repeat])).toEqual([
      "judgment:security",
    ]);
  });

  it("matches need, kind, verb and agents together", () => {
    const match = { need: ["permission"], kind: ["transaction"], verb: ["PA*"], agents: ["a-*"] };
    expect(chosen([route("all", match)], call("pay"))).toEqual(["permission:all"]);
    for (const miss of [{ need: ["evidence"] }, { kind: ["read"] }, { verb: ["wire"] }, { agents: ["b"] }]) {
      expect(chosen([route("all", { ...match, ...miss })], call("pay"))).toEqual(["permission:rest"]);
    }
    expect(chosen([route("all", match)], undefined)).toEqual(["permission:rest"]);
  });

  it.each([
    [{ vip: true }, ["permission:vip"]],
    [{ vip: false }, ["permission:rest"]],
    [{}, ["permission:vip", "permission:rest"]],
  ])("adds a route whose condition fails, and goes on: %j", (args, expected) => {
    expect(chosen([route("vip", { when: "args.vip" })], call("pay", args))).toEqual(expected);
  });

  it.each([
    [call("wire", { amount: 999.99, currency: "EUR" }), ["large-USD", "rest"]],
    [call("wire", { amount: 5, currency: "USD" }), ["large-EUR", "rest"]],
    [call("wire", { amount: 5, currency: "XAU" }), ["large-EUR", "large-USD", "rest"]],
    [call("wire", { currency: "EUR" }), ["large-EUR", "large-USD", "rest"]],
    [call("mail"), ["rest"]],
  ])("gives no way round a large-amount route by %j", (action, expected) => {
    expect(chosen([large("EUR"), large("USD")], action)).toEqual(expected.map((id) => `permission:${id}`));
  });

  const million = call("wire", { amount: 1_000_000, currency: "USD" });
  const from = (value, currency) => ({ value, currency });

  it.each([
    ["another tool", route("other", { verb: ["refund"], min_amount: from(50, "USD") })],
    ["another need", route("other", { need: ["evidence"], min_amount: from(50, "USD") })],
    ["a higher amount", route("other", { min_amount: from(5_000_000, "USD") })],
    ["another quorum", route("other", { min_amount: from(5_000_000, "USD") }, { quorum: 2 })],
  ])("keeps a large amount's review when a route for %s names its currency", (_, other) => {
    expect(chosen([large("EUR"), other], million)).toEqual(["permission:large-EUR", "permission:rest"]);
  });

  it.each([
    [5, "USD", ["rest"]],
    [1000, "USD", ["large-USD"]],
    [1000, "EUR", ["large-EUR"]],
    [5, "GBP", ["large-EUR", "large-USD", "rest"]],
  ])("lets routes leave a currency to each other: %d %s", (amount, currency, expected) => {
    const only = (own, other) =>
      route(`large-${own}`, { min_amount: from(1000, own), when: `operation.currency != "${other}"` });
    expect(chosen([only("EUR", "USD"), only("USD", "EUR")], call("wire", { amount, currency }))).toEqual(
      expected.map((id) => `permission:${id}`),
    );
  });

  it("loses no review when a route is added that doesn't match the call", () => {
    const one = fc.constantFrom;
    const money = fc.record({ value: one(0, 50, 10_000), currency: one("EUR", "USD", "GBP") });
    const match = fc.record(
      {
        verb: one(["wire"], ["refund"]),
        need: one(["permission"], ["evidence"]),
        agents: one(["a-*"], ["b"]),
        when: one("true", "false", "args.absent"),
        min_amount: money,
      },
      { requiredKeys: [] },
    );
    const fits = ({ verb, need, agents, when, min_amount }, { value, currency }) =>
      ![verb?.[0], need?.[0], agents?.[0], when].some((each) =>
        ["refund", "evidence", "b", "false", "args.absent"].includes(each),
      ) &&
      (!min_amount || (min_amount.currency === currency && value >= min_amount.value));
    fc.assert(
      fc.property(fc.array(match, { maxLength: 5 }), match, fc.nat(5), money, (matches, added, at, amount) => {
        fc.pre(!fits(added, amount));
        const action = call("wire", { amount: amount.value, currency: amount.currency });
        const routes = matches.map((each, i) => route(`r${i}`, each));
        const extra = route("added", added);
        expect(chosen(routes.toSpliced(at, 0, extra), action)).toEqual(expect.arrayContaining(chosen(routes, action)));
      }),
      { seed: 20_260_601, numRuns: 600 },
    );
  });
});

describe("people", () => {
  const away = (stand_in, until = "2026-07-01") => ({ away: { until, stand_in } });
  const { people } = policyWith([], {
    agents: { "a-*": { owner: "dana" }, "a-2": { owner: "lee" }, "a-3": { suspended: true } },
    reviewers: {
      dana: { teams: ["money"] },
      lee: { teams: ["money", "constructor"], ...away("sam") },
      sam: away("dana"),
      kim: away("pat"),
      pat: away("kim"),
      jo: away("dana", "2026-06-01"),
    },
    notifiers: { pager: { reviewers: ["team:money"] } },
  });

  it("finds an agent's owner, by its own entry first", () => {
    expect(["a-1", "a-2", "a-3", "b"].map((agent) => people.ownerOf(agent))).toEqual([
      "dana",
      "lee",
      "dana",
      undefined,
    ]);
  });

  it("expands teams and the owner, once each", () => {
    expect(people.named(["lee", "team:money", "owner", "gone"], "sam")).toEqual(["lee", "dana", "sam"]);
    expect(people.named(["owner"])).toEqual([]);
    expect(people.teams()).toEqual({ money: ["dana", "lee"], constructor: ["lee"] });
    expect(people.servedBy("pager")).toEqual(["dana", "lee"]);
  });

  it("follows stand-ins, and drops those who stand in for each other", () => {
    expect(people.present(["lee", "kim", "jo", "dana"], NOW)).toEqual(["dana", "jo"]);
  });

  it("takes no inherited name for a reviewer or a notifier", () => {
    expect([people.has("constructor"), people.servedBy("constructor")]).toEqual([false, []]);
  });
});

describe("narrowing", () => {
  const rules = { amount: "lower", items: "subset", access: ["admin", "write", "read"] };
  const args = { to: "x", amount: 500, items: ["a", "b", { c: 1 }], access: "write" };
  const why = (change, more) => notNarrower(rules, call("grant", args), call("grant", { ...args, ...change }, more));

  it.each([{ amount: 100 }, { amount: "499.99" }, { items: [{ c: 1 }, "a"] }, { access: "read", amount: 0 }])(
    "accepts %j",
    (change) => expect(why(change)).toBeUndefined(),
  );

  it.each([
    [{}, "Nothing is changed"],
    [{ amount: "500.0" }, "below 500"],
    [{ amount: -1 }, "below 500"],
    [{ amount: undefined }, "below 500"],
    [{ amount: 1, to: "y" }, '"to" can\'t be changed'],
    [{ amount: 1, extra: null }, '"extra" can\'t be changed'],
    [{ items: ["a", "a"] }, "add none"],
    [{ items: [] }, "keep some"],
    [{ amount: 1, access: "admin" }, "must be one of read"],
  ])("refuses %j", (change, sentence) => expect(why(change)).toContain(sentence));

  it("refuses another tool or folder, and a tool with nothing narrowable", () => {
    expect(why({ amount: 1 }, { tool: "other" })).toContain("same tool");
    expect(why({ amount: 1 }, { cwd: "/" })).toContain("same cwd");
    expect(notNarrower(undefined, call("grant", args), call("grant"))).toContain("no argument");
  });
});
