import { describe, expect, it } from "vitest";
import { brief, call, claimsOf, MINUTE, mandate, permit, upTo, useFleet } from "./fleet.js";

const { agent, as, bus, decide, escalation, eventsOf, facts, jump, ok, source } = useFleet({
  mandates: [
    mandate("cites", [permit("cited", { verb: ["note"] }, { requires_evidence: { authority: ["policy"] } })]),
    mandate("shop", [permit("refunds", { verb: ["refund"], ...upTo("50", "USD") })]),
    mandate("idle", [], { default: "deny" }),
  ],
});

const TEXT = "Vendors get basic access.";
const POLICY = { text: TEXT, authority: "policy" };
const retriever = () => as("retriever:docs");
const claim = (source_id, version, quote = TEXT, status = "SUPPORTED") => ({
  ...{ claim_id: "c", statement: "It is allowed.", status },
  sources: [{ source_id, version, quote }],
});
const citing = (...cited) => agent("cites").tries(call("note"), { claims: [claim(...cited)] });
const inMinutes = (minutes) => new Date(bus().clock.now().getTime() + minutes * MINUTE).toISOString();
const UNVERIFIED = "pending insufficient_evidence";

describe("a source", () => {
  it("can be registered again, never changed, and only by a retriever", async () => {
    const path = "/v1/sources/fixed/versions/1";
    const body = { title: "Fixed", text: "a\0b", effective_date: "2020-01-01" };
    const stored = { source_id: "fixed", version: "1", ...body };
    expect(await Promise.all([1, 2, 3].map(() => ok(retriever().put(path, body))))).toEqual([stored, stored, stored]);
    expect((await ok(retriever().put(path, { ...body, authority: "policy" }), 409)).code).toBe("id_conflict");
    expect(await ok(retriever().get(path))).toEqual(stored);
    await ok(agent().put("/v1/sources/mine/versions/1", body), 403);
    await ok(agent().get(path), 403);
    await ok(retriever().get("/v1/sources/fixed/versions/2"), 404);
    await ok(retriever().put("/v1/sources/fixed/versions/2", { ...body, supersedes: "2" }), 400);
  });

  it.each(["0000-01-01", "9999-12-31T23:59:59-23:59"])("may take effect at %s", async (effective_date) => {
    const version = effective_date.slice(0, 4);
    await source("far", version, { ...POLICY, effective_date });
    expect(await citing("far", version)).toBe(version === "0000" ? "permitted" : UNVERIFIED);
  });

  it("is superseded from the moment that its successor takes effect", async () => {
    await source("terms", "1", POLICY);
    await source("terms", "2", { ...POLICY, supersedes: "1", effective_date: inMinutes(5) });
    expect([await citing("terms", "1"), await citing("terms", "2")]).toEqual(["permitted", UNVERIFIED]);
    jump(6 * MINUTE);
    expect([await citing("terms", "1"), await citing("terms", "2")]).toEqual([UNVERIFIED, "permitted"]);
  });

  it("is superseded through a successor that never took effect, also by another source", async () => {
    await source("old", "1", POLICY);
    await source("old", "2", { ...POLICY, supersedes: "1", effective_date: "2999-01-01" });
    await source("new", "1", { ...POLICY, supersedes: { source_id: "old", version: "2" } });
    expect([await citing("old", "1"), await citing("new", "1")]).toEqual([UNVERIFIED, "permitted"]);
  });
});

describe("a claim", () => {
  it("permits only with a real quote from an accepted authority", async () => {
    await source("rules", "1", POLICY);
    await source("chat", "1", { text: TEXT, authority: "informal" });
    expect(await citing("rules", "1")).toBe("permitted");
    expect(await citing("chat", "1")).toBe(UNVERIFIED);
    expect(await citing("rules", "1", "Vendors get full access.")).toBe(UNVERIFIED);
    expect(await citing("rules", "1", TEXT, "PARTIALLY_SUPPORTED")).toBe(UNVERIFIED);
    expect(await citing("rules", "2")).toBe("denied unknown_source");
    expect(await agent("cites").tries(call("note"))).toBe(UNVERIFIED);
  });

  it("that is conflicted shows each source's own passage, and picks no winner", async () => {
    const sides = [
      { source_id: "a", version: "1", text: "It starts in May.", effective_date: "2020-01-01" },
      { source_id: "b", version: "1", text: "It starts in June.", effective_date: "2021-01-01" },
    ];
    for (const { source_id, version, ...body } of sides) await source(source_id, version, { ...POLICY, ...body });
    const sources = sides.map(({ source_id, version }) => ({ source_id, version, quote: "It starts" }));
    const said = { claim_id: "c", statement: "It has started.", status: "CONFLICTED", sources };
    const state = await agent("cites").propose(call("note"), { claims: [said] });
    expect(brief(state)).toBe("pending conflicting_sources");
    const shown = sides.map(({ text, ...side }) => ({
      ...side,
      ...{ title: side.source_id, authority: "policy", quote: "It starts", passage: text },
    }));
    expect((await escalation(state)).report.claims).toEqual([
      { ...said, claimed_status: "CONFLICTED", sources: shown },
    ]);
  });
});

describe("facts", () => {
  const refund = (order, more) => call("refund", { order, ...more });

  it("that are missing or stale deny, and the reason names the key", async () => {
    const shop = agent("shop");
    const missing = await shop.propose(refund("1"));
    expect([brief(missing), missing.verdict.reasons[0].message]).toEqual([
      "denied facts_missing",
      expect.stringContaining('"order:1"'),
    ]);
    await facts("order:1", { total: 20 }, "1m");
    expect(await shop.tries(refund("1"))).toBe("permitted");
    jump(MINUTE);
    expect(await shop.tries(refund("1"))).toBe("denied facts_missing");
    await ok(retriever().get("/v1/facts/order:1"), 404);
  });

  it("outweigh the agent's own figure, and go into the report and both kinds of grant", async () => {
    const shop = agent("shop");
    await facts("order:2", { total: "20" });
    const permitted = await shop.propose(refund("2"));
    const replaced = await facts("order:2", { total: "900" });
    const pending = await shop.propose(refund("2", { total: 1 }));
    expect(pending.verdict.operation.amount).toEqual({ value: "900", currency: "USD" });
    expect((await escalation(pending)).report.facts).toEqual(replaced);
    const approved = await decide(pending, "approve");
    expect([claimsOf(permitted).facts, claimsOf(approved).facts]).toEqual([{ total: "20" }, { total: "900" }]);
    await ok(shop.redeem(permitted, refund("2")));
  });

  it("are refused from an agent, past 4 KiB, and with a number that JSON rounds", async () => {
    const put = (caller, values) => caller.put("/v1/facts/k", `{"values":${values},"valid_for":"1h"}`);
    await ok(put(agent(), "{}"), 403);
    await ok(put(retriever(), `{"a":"${"x".repeat(4096)}"}`), 413);
    await ok(put(retriever(), '{"a":[9007199254740993]}'), 400);
    await ok(retriever().get("/v1/facts/k"), 404);
  });
});

describe("POST /v1/check", () => {
  const check = (caller, action, inline, more) =>
    ok(caller.post("/v1/check", { proposal: { id: "p", action, ...more }, mandate: inline }));
  const inline = (...clauses) => ({ mandate_id: "inline", default: "deny", clauses });

  it("gives the verdict alone, ignores history, and records nothing", async () => {
    const bank = agent();
    const action = call("pay", { to: "acme", amount: 500 });
    const advice = await check(bank, action);
    const { verdict } = await bank.propose(action, { id: "p" });
    expect(advice).toEqual({ ...verdict, advisory: true, notice: expect.stringContaining("no approval") });
    expect(await check(bank, action)).toEqual(advice);
    await eventsOf(bank, "action-evaluated", 1);
  });

  it("judges under an inline mandate, which may have no `when`", async () => {
    const under = (match) => check(agent(), call("mail"), inline(permit("any", match)));
    expect((await under({ verb: ["mail"] })).outcome).toBe("permit");
    expect((await under({ when: "true" })).reasons[0].code).toBe("malformed_mandate");
  });

  it("reads out no facts to an inline mandate, or for a tool that the agent may not use", async () => {
    await facts("order:private", { total: "43.21" });
    const [known, unknown] = ["private", "absent"].map((order) => call("refund", { order }));
    const probe = inline(permit("probe", upTo("50", "USD")));
    const probed = await check(agent("shop"), known, probe);
    expect([probed.outcome, probed.operation]).toEqual(["deny", null]);
    expect(await check(agent("shop"), unknown, probe)).toEqual(probed);
    expect((await check(agent("idle"), known)).operation).toBeNull();
    expect((await check(agent("shop"), known)).outcome).toBe("permit");
  });

  it("tells an inline mandate nothing of a source's text", async () => {
    await source("private", "1", POLICY);
    const guess = (quote) =>
      check(agent("nobody"), call("note"), inline(permit("any", { verb: ["note"] })), {
        claims: [claim("private", "1", quote)],
      });
    expect(await guess(TEXT)).toEqual(await guess("Something else."));
  });
});
