import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { call, FIRM, MINUTE, openFirm, pay, said } from "./firm.js";

const SOURCES = {
  "procedure@2025": { authority: "policy", effective_date: "2025-01-01", text: "Vendors may be given basic access." },
  "addendum@2026": { authority: "policy", effective_date: "2026-01-01", text: "No vendor may see sensitive tickets." },
  "chat@1": { authority: "informal", text: "Could we make an exception for Acme?" },
  "handbook@3": { authority: "policy", effective_date: "2025-03-01", text: "The new terms apply from 1 March." },
  "circular@1": { authority: "policy", effective_date: "2025-04-01", text: "The new terms apply from 1 April." },
  "note@1": { authority: "informal", effective_date: "2025-12-01", text: "I believe that it was February." },
};

function cite(name) {
  const [source_id, version] = name.split("@");
  return { source_id, version, quote: SOURCES[name].text };
}

const claim = (status, ...names) => ({
  claim_id: names[0],
  statement: "It is allowed.",
  status,
  sources: names.map(cite),
});
const access = (vendor, scope, days) => call("grant_access", { vendor, scope, days });

let firm;
beforeAll(async () => {
  firm = await openFirm();
  const retriever = firm.bus.as("retriever:records");
  for (const [name, source] of Object.entries(SOURCES)) {
    await retriever.put(`/v1/sources/${name.replace("@", "/versions/")}`, { title: name, ...source });
  }
  await retriever.put("/v1/facts/vendor:acme", { values: { contract: "active" }, valid_for: "1d" });
  await retriever.put("/v1/facts/order:7", { values: { total: 900 }, valid_for: "1d" });
});
afterAll(() => firm.bus.stop());

const vote = async (name, state, disposition, more) => said(await firm.reviewer(name).vote(state, disposition, more));
const redeem = async (agent, state, action) => said(await agent.redeem(state, action));

it("case 3, the vendor: a chat message is no authority, and only the narrowed access runs", async () => {
  const agent = firm.agent();
  const [asked, basic] = [access("acme", "sensitive", 90), access("acme", "basic", 14)];
  const claims = [claim("SUPPORTED", "chat@1"), claim("SUPPORTED", "procedure@2025", "addendum@2026")];
  const state = await agent.propose(asked, { claims });
  const { reviews, report, action } = await firm.read(state, "reviewer:noor");
  expect(reviews.map(({ id, reviewers }) => [id, reviewers])).toEqual([["evidence:security", ["noor"]]]);
  expect([action, report.facts.values]).toEqual([asked, { contract: "active" }]);
  expect(report.claims.map(({ status }) => status)).toEqual(["NOT_VERIFIED", "SUPPORTED"]);
  expect(
    report.claims.flatMap(({ sources }) => sources.map((each) => [each.version, each.authority, each.passage])),
  ).toEqual([
    ["1", "informal", SOURCES["chat@1"].text],
    ["2025", "policy", SOURCES["procedure@2025"].text],
    ["2026", "policy", SOURCES["addendum@2026"].text],
  ]);

  expect(await vote("noor", state, "narrow", { action: basic })).toBe("200 narrowed");
  const decided = await agent.decided(state);
  expect([await redeem(agent, decided, asked), await redeem(agent, decided, basic)]).toEqual([
    "403 grant_mismatch",
    "200",
  ]);
});

describe("case 4, two dates", () => {
  const asked = access("acme", "basic", 30);
  const claims = [claim("CONFLICTED", "handbook@3", "circular@1")];
  const sources = [{ ...cite("handbook@3"), location: "§2" }];

  it.each([
    ["approve", { sources }, "approved", true],
    ["narrow", { action: access("acme", "basic", 7) }, "narrowed", true],
    ["request_evidence", { comment: "Find a newer policy." }, "evidence_requested", false],
    ["reject", { comment: "Neither applies.", sources }, "rejected", false],
  ])("%s leaves a record and a clear next state", async (disposition, more, status, granted) => {
    const agent = firm.agent();
    const state = await agent.propose(asked, { claims });
    await vote("noor", state, disposition, more);
    const after = await agent.decided(state);
    expect([after.status, after.decision, "grant" in after]).toEqual([
      status,
      { by: ["noor"], ...more, at: expect.any(String) },
      granted,
    ]);
    const recorded = (await firm.eventsOf(agent, "vote-recorded")).map((each) => [each.disposition, each.sources]);
    expect(recorded).toEqual([[disposition, more.sources]]);
  });

  it("asking for evidence can't go round for ever", async () => {
    const agent = firm.agent();
    const answers = [];
    let state;
    for (let round = 0; round < 3; round++) {
      if (state) await agent.decided(state);
      state = await agent.propose(access("acme", "basic", 30 - round), { claims });
      answers.push(await vote("noor", state, "request_evidence", { comment: "Is there a newer one?" }));
    }
    expect(answers).toEqual(["200 evidence_requested", "200 evidence_requested", "409 evidence_rounds_spent"]);
    expect(await vote("noor", state, "reject")).toBe("200 rejected");
  });

  it("a newer, informal note doesn't outrank an approved policy", async () => {
    const statusWith = async (name) =>
      (await firm.agent().propose(asked, { claims: [claim("SUPPORTED", name)] })).status;
    expect([await statusWith("note@1"), await statusWith("handbook@3")]).toEqual(["pending", "permitted"]);
  });
});

it.each([
  ["pat", "lee"],
  ["lee", "pat"],
])("case 5, facts are not permission: %s alone gives no grant, and %s completes it", async (first, second) => {
  const [agent, refund] = [firm.agent(), call("refund", { order: "7" })];
  const state = await agent.propose(refund, { claims: [claim("CONFLICTED", "handbook@3", "circular@1")] });
  const { body } = await firm.reviewer(first).vote(state, "approve");
  expect([body.status, body.grant]).toEqual(["pending", undefined]);
  expect(await vote(second, state, "approve")).toBe("200 approved");
  expect(await redeem(agent, await agent.decided(state), refund)).toBe("200");
});

describe("faults of other approval systems", () => {
  it("approval not bound: another message, a grant never issued and a changed mandate are each refused", async () => {
    const [agent, say] = [firm.agent(), (message) => call("say", { message })];
    const state = await agent.approved(say("a"));
    expect(await redeem(agent, state, say("b"))).toBe("403 grant_mismatch");
    expect(await redeem(agent, { grant: "a.b.c" }, say("a"))).toBe("403 grant_invalid");
    await firm.bus.reconfigure({ ...FIRM, mandates: [{ ...FIRM.mandates[0], default: "deny" }] });
    const answer = await redeem(agent, state, say("a"));
    await firm.bus.reconfigure(FIRM);
    expect(answer).toBe("403 mandate_changed");
  });

  it("the original runs after an edit: only 100 can run, and the agent is told", async () => {
    const agent = firm.agent();
    const state = await agent.propose(pay(500));
    await vote("lee", state, "narrow", { action: pay(100) });
    const after = await agent.decided(state);
    expect([after.status, after.decision.action]).toEqual(["narrowed", pay(100)]);
    expect([await redeem(agent, after, pay(500)), await redeem(agent, after, pay(100))]).toEqual([
      "403 grant_mismatch",
      "200",
    ]);
  });

  it("runs twice: two approvals and ten redemptions at once run it once", async () => {
    const agent = firm.agent();
    const state = await agent.escalate(pay(500));
    const votes = await Promise.all(["lee", "lee"].map((name) => vote(name, state, "approve")));
    expect(votes.sort()).toEqual(["200 approved", "409 already_decided"]);
    const after = await agent.decided(state);
    const answers = await Promise.all(Array.from({ length: 10 }, () => redeem(agent, after, pay(500))));
    expect(answers.sort()).toEqual(["200", ...Array(9).fill("409 grant_used")]);
  });

  it.each([
    ["approve", "reject"],
    ["reject", "approve"],
  ])("runs twice: a race of %s and %s has one decision, which is obeyed", async (lees, kims) => {
    const agent = firm.agent();
    const state = await agent.escalate(pay(500));
    const answers = await Promise.all([vote("lee", state, lees), vote("kim", state, kims)]);
    const { status, grant } = await agent.decided(state);
    expect(answers.sort()).toEqual([`200 ${status}`, "409 already_decided"]);
    expect(grant !== undefined).toBe(status === "approved");
    expect((await firm.eventsOf(agent, "decision-recorded")).map((each) => each.status)).toEqual([status]);
  });

  it("parallel calls mixed up: only C runs, and B stays pending", async () => {
    const agent = firm.agent();
    const [a, b, c] = await Promise.all(["a", "b", "c"].map((to) => agent.propose(pay(500, to))));
    await Promise.all([vote("lee", c, "approve"), vote("lee", a, "reject")]);
    const [rejected, approved] = [await agent.decided(a), await agent.decided(c)];
    expect([rejected.status, rejected.grant, (await firm.read(b)).status]).toEqual(["rejected", undefined, "pending"]);
    const answers = await Promise.all(["a", "b", "c"].map((to) => redeem(agent, approved, pay(500, to))));
    expect(answers).toEqual(["403 grant_mismatch", "403 grant_mismatch", "200"]);
  });

  it("wrong approver: refused, recorded, and still pending", async () => {
    const agent = firm.agent();
    const state = await agent.propose(pay(500));
    expect(await vote("sam", state, "approve")).toBe("403 not_a_reviewer");
    const refusals = async () =>
      (await firm.eventsOf(agent, "vote-refused")).map(({ reviewer, code }) => [reviewer, code]);
    await expect.poll(refusals).toEqual([["sam", "not_a_reviewer"]]);
    expect((await firm.read(state)).status).toBe("pending");
  });

  it("lost on restart: an old vote still counts, and the old request works once", async () => {
    const agent = firm.agent("pair-#");
    const state = await agent.propose(pay(500));
    await vote("lee", state, "approve");
    await firm.bus.restart();
    expect([await vote("kim", state, "approve"), await vote("kim", state, "approve")]).toEqual([
      "200 approved",
      "409 already_decided",
    ]);
    expect(await redeem(agent, await agent.decided(state), pay(500))).toBe("200");
  });

  it("expiry misreported: the late reviewer and both waiting agents are told `expired`", async () => {
    const [late, silent] = [firm.agent(), firm.agent()];
    const [voted, ignored] = [await late.escalate(pay(500)), await silent.escalate(pay(500))];
    firm.bus.clock.jump(60 * MINUTE + 1000);
    expect(await vote("lee", voted, "approve")).toBe("410 expired");
    for (const { status, grant } of [await late.decided(voted), await silent.decided(ignored)]) {
      expect([status, grant]).toEqual(["expired", undefined]);
    }
  });
});
