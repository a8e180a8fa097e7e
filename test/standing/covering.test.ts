import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { call, codes, edit, MINUTE, openShop, pay, SHOP, said } from "./shop.js";

let shop;
beforeAll(async () => {
  shop = await openShop();
});
afterAll(() => shop.bus.stop());

const statusOf = async (agent, action, more) => (await agent.propose(action, more)).status;
const reject = async (agent, state) => {
  await shop.reviewer("kim").vote(state, "reject");
  await agent.decided(state);
};
const give = (name, state, length, also) =>
  shop.reviewer(name).vote(state, "approve", { standing: { for: length, also } });

describe("a standing approval", () => {
  it("permits a later call, whose own grant names it and works once", async () => {
    const agent = shop.agent();
    const { id } = await shop.allow(agent, pay(100));
    const later = await agent.propose(pay(90));
    expect([later.status, ...codes(later)]).toEqual(["permitted", "standing_approval"]);
    expect((await agent.redeem(later, pay(90))).body).toMatchObject({
      basis: "mandate",
      approvers: ["lee"],
      standing_approvals: [id],
    });
    expect(said(await agent.redeem(later, pay(90)))).toBe("409 grant_used");
  });

  it("is not given by a plain approval", async () => {
    const agent = shop.agent();
    await agent.approved(pay(100));
    expect(await statusOf(agent, pay(90))).toBe("pending");
  });

  it.for([
    ["a higher amount", pay(100), pay("100.01")],
    ["another currency", pay(100), pay(5, "acme", "USD")],
    ["no amount", pay(100), call("pay", { to: "acme", currency: "EUR" })],
    ["another counterparty", pay(100), pay(5, "other")],
    ["one more counterparty", pay(100), pay(5, ["acme", "other"])],
    ["no counterparty", pay(100), call("pay", { amount: 5, currency: "EUR" })],
    ["another clause", edit("a"), call("erase", { id: "b" })],
    ["another route", edit("a"), edit("b", "vip")],
    ["a deny", edit("a"), edit("secret")],
    ["a neighbouring folder", call("write", { path: "/srv/app/a" }), call("write", { path: "/srv/app2/a" })],
    ["a path that climbs out", call("write", { path: "/srv/app/a" }), call("write", { path: "/srv/app/../b/a" })],
    ["a signal", edit("a"), edit("b"), { signals: [{ trigger: "scope_breach" }] }],
    ["a question", edit("a"), edit("b"), { question: { situation: "s", decision_required: "d" } }],
    ["a call that is made for its approver", edit("a"), edit("b"), { on_behalf_of: "lee" }],
  ])("does not cover %s", async ([, approved, later, more]) => {
    const agent = shop.agent();
    await shop.allow(agent, approved);
    expect(await statusOf(agent, later, more)).not.toBe("permitted");
  });

  it("covers what is beneath its folder, for its own agent alone", async () => {
    const [agent, later] = [shop.agent(), call("write", { path: "/srv/app/src/b" })];
    await shop.allow(agent, call("write", { path: "/srv/app/a" }));
    expect([await statusOf(agent, later), await statusOf(shop.agent(), later)]).toEqual(["permitted", "pending"]);
  });

  it("answers neither a need for evidence nor a passed limit", async () => {
    const agent = shop.agent();
    const ping = (n, confidence = 1) => agent.propose(call("ping", { n }), { confidence });
    await shop.allow(agent, call("ping", {}), "1h", { confidence: 1 });
    const unsure = await ping(1, 0.1);
    expect(codes(unsure)).toEqual(["clause_matched", "confidence_failure"]);
    await agent.post(`/v1/proposals/${unsure.id}/withdraw`);
    await agent.decided(unsure);
    expect([codes(await ping(2)), codes(await ping(3))]).toEqual([
      ["standing_approval"],
      ["clause_matched", "over_limit"],
    ]);
  });

  it("does not pass a hold on the target or on the run", async () => {
    const agent = shop.agent();
    await shop.allow(agent, edit("a"));
    await agent.propose(call("erase", { id: "b" }));
    await agent.propose(edit("c"), { run: "flagged", signals: [{ trigger: "security_flag" }] });
    expect(await statusOf(agent, edit("b"))).toBe("pending");
    expect(await statusOf(agent, edit("d"), { run: "flagged" })).toBe("pending");
    expect(await statusOf(agent, edit("e"))).toBe("permitted");
  });

  it("covers an irreversible tool under a preauthorized clause, and has the call spot-checked", async () => {
    const agent = shop.agent();
    await shop.allow(agent, call("post", {}));
    const { id, status } = await agent.propose(call("post", { n: 1 }));
    expect(status).toBe("permitted");
    await expect.poll(async () => JSON.stringify((await shop.operator.get("/v1/spot-checks")).body)).toContain(id);
  });

  it("counts a repeated proposal once, and keeps its count over a restart", async () => {
    const agent = shop.agent();
    const approval = await shop.allow(agent, pay(100));
    for (const id of ["one", "one", "two"]) await agent.propose(pay(5), { id });
    await shop.bus.restart();
    expect([await statusOf(agent, pay(6)), await statusOf(agent, pay(7))]).toEqual(["permitted", "pending"]);
    expect(await shop.live(agent)).toEqual([]);
    expect(await shop.shown(approval)).toMatchObject({ status: "used_up", used: 3 });
  });

  it("for a run covers that run alone and ends at max, and no grant outlasts it", async () => {
    const agent = shop.agent();
    const { until } = await shop.allow(agent, edit("a"), "run", { run: "r1" });
    expect([await statusOf(agent, edit("b"), { run: "r2" }), await statusOf(agent, edit("c"))]).toEqual([
      "pending",
      "pending",
    ]);
    shop.bus.clock.jump(479 * MINUTE);
    const last = await agent.propose(edit("d"), { run: "r1" });
    expect(Date.parse(last.grant_expires_at)).toBe(Math.ceil(Date.parse(until) / 1000) * 1000);
    shop.bus.clock.jump(MINUTE);
    expect(await statusOf(agent, edit("e"), { run: "r1" })).toBe("pending");
  });
});

describe("a call with several effects", () => {
  const sh = (line) => ({ ...call("sh", { line }), cwd: "/srv/app" });

  it("is covered only if each that asks is, by one approval or by several", async () => {
    const agent = shop.agent();
    await shop.allow(agent, sh("pytest && cargo test"));
    const commands = async () => (await shop.live(agent)).map(({ same }) => same.command);
    expect(await commands()).toEqual(["pytest", "cargo test"]);
    expect(await statusOf(agent, sh("cargo test foo"))).toBe("permitted");
    expect(await statusOf(agent, sh("pytest -x && go test"))).toBe("pending");
    expect(await statusOf(agent, sh("pytest -x && rm -r src"))).toBe("pending");
    await shop.allow(agent, sh("go test"));
    expect((await agent.propose(sh("pytest -q && go test"))).verdict.standing_approvals).toHaveLength(2);
  });

  it("counts under the limit of each clause that it meets", async () => {
    const agent = shop.agent();
    await shop.allow(agent, sh("pytest"));
    const states = [];
    for (let n = 0; n < 5; n++) states.push(await agent.propose(sh(`cat ${n}.txt && pytest`)));
    expect(states.map(codes).slice(-2)).toEqual([["standing_approval"], ["clause_matched", "over_limit"]]);
  });
});

describe("a vote for one", () => {
  it.for([
    ["a clause with no standing", call("erase", { id: "a" }), "1h"],
    ["longer than max", edit("a"), "481m"],
    ["a run that has no name", edit("a"), "run"],
    ["an irreversible tool", call("ship", {}), "1h"],
    ["requires_human", call("promote", {}), "1h"],
    ["a value that is unset", call("pay", { amount: 5, currency: "EUR" }), "1h"],
  ])("is refused for %s, and is not recorded", async ([, action, length]) => {
    const state = await shop.agent().propose(action);
    expect(said(await give("lee", state, length))).toBe("409 standing_not_allowed");
    expect(await shop.read(state)).toMatchObject({ status: "pending", votes: [] });
  });

  it("is refused beside a narrowing, after one, and from the person for whom the agent acts", async () => {
    const state = await shop.agent("pair-#").propose(pay(100), { on_behalf_of: "kim" });
    const narrow = (more) => shop.reviewer("lee").vote(state, "narrow", { action: pay(50), ...more });
    expect(said(await give("kim", state, "1h"))).toBe("403 self_approval");
    expect(said(await narrow({ standing: { for: "1h" } }))).toBe("409 standing_not_allowed");
    const { digest } = (await narrow()).body;
    expect(said(await give("dana", { ...state, digest }, "1h"))).toBe("409 standing_not_allowed");
  });

  it("needs every approver, and the shortest counts", async () => {
    const agent = shop.agent("pair-#");
    const first = await agent.propose(edit("a"), { run: "r" });
    await give("lee", first, "2h");
    expect(said(await shop.reviewer("lee").vote(first, "approve"))).toBe("409 already_decided");
    expect((await shop.reviewer("kim").vote(first, "approve")).body.status).toBe("approved");
    const second = await agent.propose(edit("b"), { run: "r" });
    await give("lee", second, "15m");
    expect(await shop.live(agent)).toEqual([]);
    await give("kim", second, "run");
    const [{ until, given_at, run, approvers }] = await shop.live(agent);
    expect([Date.parse(until) - Date.parse(given_at), run, approvers]).toEqual([15 * MINUTE, "r", ["lee", "kim"]]);
  });

  it("can be relayed as vote-submitted", async () => {
    const agent = shop.agent();
    const [state, other] = [await agent.escalate(edit("a")), await agent.escalate(edit("b"))];
    const standing = { for: "1h", also: [{ escalation_id: other.escalation.id, digest: other.digest }] };
    const data = {
      escalation_id: state.escalation.id,
      reviewer: "lee",
      disposition: "approve",
      digest: state.digest,
      standing,
    };
    await shop.bus.publish("notifier:pager", { name: "vote-submitted", data });
    expect([(await agent.decided(other)).status, await statusOf(agent, edit("c"))]).toEqual(["approved", "permitted"]);
  });

  it("shows the pending calls that it would cover, and approves only those that it names and covers", async () => {
    const agent = shop.agent();
    const states = [];
    for (const action of [pay(100), pay(10), pay(20), pay(30), pay(200)]) states.push(await agent.escalate(action));
    states.push(await agent.escalate(pay(40), { signals: [{ trigger: "ambiguity" }] }));
    const [main, named, stale, unnamed, higher, signalled] = states;
    const { words, pending } = (
      await shop.reviewer("lee").get(`/v1/escalations/${main.escalation.id}/standing?for=90m`)
    ).body;
    expect(words).toEqual([
      `Beside this call, the agent ${agent.name} may go on without asking, in any run, for 90 minutes, with:`,
      'up to 3 calls of the tool "pay" to "acme" that the clause "pay" asks about, each for at most 100 EUR, whatever their other arguments.',
    ]);
    expect(pending.map(({ id }) => id)).toEqual([named, stale, unnamed].map(({ escalation }) => escalation.id));
    const also = [named, { ...stale, digest: main.digest }, higher, signalled].map(({ escalation, digest }) => ({
      escalation_id: escalation.id,
      digest,
    }));
    expect(said(await give("lee", main, "9h", also))).toBe("409 standing_not_allowed");
    expect((await shop.read(named)).status).toBe("pending");
    expect((await give("lee", main, "90m", also)).body.votes[0].standing.also).toEqual([also[0]]);
    const statuses = await Promise.all(states.map(async (state) => (await shop.read(state)).status));
    expect(statuses).toEqual(["approved", "approved", "pending", "pending", "pending", "pending"]);
  });
});

describe("a rejection", () => {
  it("of a call that it would cover ends it, and voids its unused grants", async () => {
    const agent = shop.agent();
    const earlier = await agent.propose(edit("b"));
    const approval = await shop.allow(agent, edit("a"));
    const covered = await agent.propose(edit("c"));
    await reject(agent, earlier);
    expect(await statusOf(agent, edit("d"))).toBe("pending");
    expect(said(await agent.redeem(covered, edit("c")))).toBe("403 grant_revoked");
    expect(await shop.shown(approval)).toMatchObject({ status: "rejection", ended: { by: "reviewer:kim" } });
  });

  it("of another call takes that target out for good, in any spelling, and leaves the rest", async () => {
    const agent = shop.agent();
    await shop.allow(agent, edit("a"));
    const covered = await agent.propose(edit("b"));
    await reject(agent, await agent.propose(call("erase", { id: "B" })));
    expect(said(await agent.redeem(covered, edit("b")))).toBe("403 grant_revoked");
    shop.bus.clock.jump(20 * MINUTE);
    expect([await statusOf(agent, edit("b")), await statusOf(agent, edit("c"))]).toEqual(["pending", "permitted"]);
  });

  it("from before it still counts, unless its approvers were told of that rejection", async () => {
    const agent = shop.agent();
    for (const id of ["a", "b"]) await reject(agent, await agent.propose(edit(id)));
    await shop.allow(agent, edit("a", "better"));
    expect([await statusOf(agent, edit("a", "more")), await statusOf(agent, edit("b", "more"))]).toEqual([
      "permitted",
      "pending",
    ]);
  });
});

describe("listing and revoking", () => {
  it("is for its approvers and operators, and shows what it covered", async () => {
    const agent = shop.agent();
    const { id } = await shop.allow(agent, pay(100));
    const path = `/v1/standing-approvals/${id}`;
    const [used, unused] = [await agent.propose(pay(1)), await agent.propose(pay(2))];
    await agent.redeem(used, pay(1));
    const listed = async (name) => (await shop.reviewer(name).get(`/v1/standing-approvals?agent=${agent.name}`)).body;
    expect(await listed("lee")).toMatchObject({ items: [{ id, used: 2, count: 3, status: "live" }], next: null });
    expect((await listed("kim")).items).toEqual([]);
    for (const caller of [shop.reviewer("kim"), agent, shop.bus.as("auditor:ada")]) {
      expect(said(await caller.post(`${path}/revoke`, {}))).toBe("403 forbidden");
    }
    expect(said(await shop.reviewer("lee").post(`${path}/revoke`, {}))).toBe("200 revoked");
    expect((await shop.operator.post(`${path}/revoke`, {})).body.ended.by).toBe("reviewer:lee");
    expect(said(await agent.redeem(unused, pay(2)))).toBe("403 grant_revoked");
    expect(await statusOf(agent, pay(3))).toBe("pending");
    expect((await shop.operator.get(`${path}/calls`)).body.items).toMatchObject([
      { number: 1, action: pay(1), grant: { status: "redeemed" } },
      { number: 2, action: pay(2), grant: { status: "revoked" } },
    ]);
  });

  it("pages past those that are used up", async () => {
    const agent = shop.agent();
    const ids = [];
    for (const to of ["a", "b", "c", "d"]) ids.push((await shop.allow(agent, pay(9, to))).id);
    for (const to of ["a", "b"]) for (const amount of [1, 2, 3]) await agent.propose(pay(amount, to));
    const page = async (more = "") =>
      (await shop.operator.get(`/v1/standing-approvals?agent=${agent.name}&limit=1${more}`)).body;
    const first = await page();
    expect([first, await page(`&after=${first.next}`)]).toMatchObject([
      { items: [{ id: ids[2] }] },
      { items: [{ id: ids[3] }], next: null },
    ]);
  });
});

describe("a change of the configuration", () => {
  const [mandate] = SHOP.mandates;
  it.for([
    ["to the mandate", { mandates: [{ ...mandate, purpose: "Sell." }] }, "mandate_changed", "mandate_changed"],
    [
      "that takes the approver off the route",
      { reviewers: { ...SHOP.reviewers, lee: {} } },
      "approvers_changed",
      "grant_revoked",
    ],
    [
      "that makes the approver the agent's owner",
      { agents: { "*": { owner: "lee" } } },
      "approvers_changed",
      "grant_revoked",
    ],
    [
      "that raises the quorum",
      { routes: SHOP.routes.map((route) => ({ ...route, quorum: 2 })) },
      "approvers_changed",
      "grant_revoked",
    ],
  ])("%s ends it, also if that is undone", async ([, change, reason, code]) => {
    const agent = shop.agent();
    const approval = await shop.allow(agent, edit("a"));
    const covered = await agent.propose(edit("b"));
    await shop.bus.reconfigure({ ...SHOP, ...change });
    expect(await statusOf(agent, edit("c"))).toBe("pending");
    expect(said(await agent.redeem(covered, edit("b")))).toBe(`403 ${code}`);
    await shop.bus.reconfigure(SHOP);
    expect(await statusOf(agent, edit("d"))).toBe("pending");
    expect(await shop.eventsOf(agent, "standing-approval-ended")).toMatchObject([{ id: approval.id, reason }]);
  });

  it("of anything else leaves it", async () => {
    const agent = shop.agent();
    await shop.allow(agent, edit("a"));
    await shop.bus.reconfigure({ ...SHOP, reviewers: { ...SHOP.reviewers, sam: {} } });
    expect(await statusOf(agent, edit("b"))).toBe("permitted");
  });

  it("to a short retention keeps the count while it is live, and removes it afterwards", async () => {
    await shop.bus.reconfigure({ ...SHOP, settings: { retention: "1m" } });
    const agent = shop.agent();
    const approval = await shop.allow(agent, pay(100), "8h");
    for (const id of ["1", "2", "3"]) await agent.propose(pay(id), { id });
    // A service makes a round of retention when it starts.
    await shop.bus.restart(() => shop.bus.clock.jump(60 * MINUTE));
    await expect.poll(async () => (await agent.get("/v1/proposals/3")).status, { timeout: 20_000 }).toBe(404);
    expect(await statusOf(agent, pay(4))).toBe("pending");
    await shop.bus.restart(() => shop.bus.clock.jump(600 * MINUTE));
    await expect.poll(async () => (await shop.shown(approval)).code).toBe("not_found");
    await expect.poll(() => shop.bus.runtime.db.query("select from gate.standing_calls")).toEqual([]);
  });
});
