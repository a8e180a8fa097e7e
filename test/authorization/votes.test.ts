import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { escalationIdOf } from "../../schemas/ids.js";
import { call, FIRM, MINUTE, openFirm, pay, QUESTION, said } from "./firm.js";

let firm;
beforeAll(async () => {
  firm = await openFirm();
});
afterAll(() => firm.bus.stop());

const vote = async (name, state, disposition, more) => said(await firm.reviewer(name).vote(state, disposition, more));
const OTHER_DIGEST = `sha256:${"0".repeat(64)}`;

describe("approving", () => {
  it("needs a quorum of distinct people, and a repeat changes nothing", async () => {
    const agent = firm.agent("pair-#");
    const state = await agent.propose(pay(500));
    expect(await vote("lee", state, "approve", { comment: "Checked." })).toBe("200 pending");
    const before = await firm.read(state);
    expect(await vote("lee", state, "approve", { comment: "Again." })).toBe("200 pending");
    expect(await firm.read(state)).toEqual(before);
    expect(await vote("kim", state, "approve")).toBe("200 approved");
    expect((await agent.decided(state)).decision).toEqual({
      by: ["lee", "kim"],
      comment: "Checked.",
      at: expect.any(String),
    });
    expect(await vote("dana", state, "reject")).toBe("409 already_decided");
  });

  it("lets the owner and the person acted for reject, but not approve or narrow", async () => {
    const state = await firm.agent("bot-#-of-dana").propose(pay(500), { on_behalf_of: "kim" });
    expect(await vote("dana", state, "approve")).toBe("403 self_approval");
    expect(await vote("kim", state, "narrow", { action: pay(100) })).toBe("403 self_approval");
    expect(await vote("dana", state, "reject")).toBe("200 rejected");
  });

  it("takes no vote from someone who was removed, and keeps the one that they had cast", async () => {
    const state = await firm.agent("pair-#").propose(pay(500));
    await vote("kim", state, "approve");
    const { kim: _, ...reviewers } = FIRM.reviewers;
    await firm.bus.reconfigure({ ...FIRM, reviewers });
    const refused = [await vote("kim", state, "reject"), (await firm.read(state, "reviewer:kim")).code];
    const last = await vote("lee", state, "approve");
    await firm.bus.reconfigure(FIRM);
    expect([...refused, last]).toEqual(["403 not_a_reviewer", "not_found", "200 approved"]);
  });

  it("refuses a vote that is malformed or for another action, and counts none of them", async () => {
    const state = await firm.agent().propose(pay(500));
    const cases = [
      ["approve", { digest: OTHER_DIGEST }, "409 stale_digest"],
      ["reject", { digest: OTHER_DIGEST }, "409 stale_digest"],
      ["approve", { digest: undefined }, "400 invalid_request"],
      ["approve", { action: pay(100) }, "400 invalid_request"],
      ["approve", { option: "stop" }, "400 invalid_request"],
      ["approve", { reviewer: "kim" }, "403 forbidden"],
      ["narrow", {}, "400 invalid_request"],
      ["answer", {}, "400 invalid_request"],
      ["answer", { option: "approve" }, "400 invalid_request"],
      ["request_evidence", { comment: " " }, "400 invalid_request"],
      ["shrug", {}, "400 invalid_request"],
    ];
    const answers = await Promise.all(cases.map(([disposition, more]) => vote("lee", state, disposition, more)));
    expect(answers).toEqual(cases.map((each) => each[2]));
    expect((await firm.read(state)).votes).toEqual([]);
  });

  it("takes no vote from a key of any other role", async () => {
    const agent = firm.agent();
    const state = await agent.propose(pay(500));
    const others = [agent, ...["operator", "auditor", "executor", "agent"].map((role) => firm.bus.as(`${role}:lee`))];
    for (const other of others) expect(said(await other.vote(state, "approve"))).toBe("403 forbidden");
  });
});

describe("narrowing", () => {
  it("clears earlier approvals, counts as one, and takes a repeat", async () => {
    const agent = firm.agent("pair-#");
    const state = await agent.propose(pay(500));
    await vote("lee", state, "approve");
    const { body: after } = await firm.reviewer("kim").vote(state, "narrow", { action: pay(100) });
    expect([after.status, after.action, after.reviews[0].approvers]).toEqual(["pending", pay(100), ["kim"]]);
    expect((await firm.reviewer("kim").vote(state, "narrow", { action: pay(100) })).body).toEqual(after);
    expect(await vote("kim", state, "narrow", { action: pay(90) })).toBe("409 stale_digest");
    expect(await vote("lee", state, "narrow", { action: pay(100) })).toBe("409 stale_digest");
    expect(await vote("lee", state, "approve")).toBe("409 stale_digest");
    expect(await vote("lee", state, "approve", { digest: after.digest })).toBe("200 narrowed");
    expect((await agent.decided(state)).decision).toEqual({
      by: ["kim", "lee"],
      action: pay(100),
      at: expect.any(String),
    });
  });

  it("takes a reject on an earlier digest", async () => {
    const state = await firm.agent("pair-#").propose(pay(500));
    await vote("kim", state, "narrow", { action: pay(100) });
    expect(await vote("lee", state, "reject")).toBe("200 rejected");
  });

  it("refuses what is wider, other, or forbidden by the mandate", async () => {
    const state = await firm.agent().propose(pay(500));
    for (const action of [pay(501), pay(500), pay(-1), pay(100, "other"), call("wire", pay(100).arguments)]) {
      expect(await vote("lee", state, "narrow", { action })).toBe("409 not_narrower");
    }
    expect(await vote("lee", state, "narrow", { action: pay(1) })).toBe("409 denied_by_mandate");
  });

  it("refuses a narrower action that has a need which nobody is reviewing", async () => {
    const state = await firm.agent().escalate(pay(40), { signals: [{ trigger: "disputed_consent" }] });
    const [mandate] = FIRM.mandates;
    const odd = { id: "odd", effect: "escalate", match: { when: "args.amount == 13.0" } };
    await firm.bus.reconfigure({ ...FIRM, mandates: [{ ...mandate, clauses: [odd, ...mandate.clauses] }] });
    const answer = await vote("pat", state, "narrow", { action: pay(13) });
    await firm.bus.reconfigure(FIRM);
    expect(answer).toBe("409 denied_by_mandate");
  });
});

describe("questions and passes", () => {
  it("ends a question with one answer whatever the quorum, also from the owner, and grants nothing", async () => {
    const agent = firm.agent("pair-#-of-dana");
    const state = await agent.propose(undefined, { question: QUESTION });
    expect(await vote("lee", state, "approve")).toBe("400 invalid_request");
    expect(await vote("dana", state, "answer", { option: "newest" })).toBe("400 invalid_request");
    expect(await vote("dana", state, "answer", { option: "newer" })).toBe("200 answered");
    const { decision, grant } = await agent.decided(state);
    expect([decision, grant]).toEqual([{ by: ["dana"], option: "newer", at: expect.any(String) }, undefined]);
  });

  it("offers `continue` for a question with no options, and `stop` beside an action", async () => {
    const open = await firm.agent().propose(undefined, { question: { ...QUESTION, options: undefined } });
    expect(await vote("lee", open, "answer", { option: "continue" })).toBe("200 answered");
    const agent = firm.agent();
    const state = await agent.propose(pay(500));
    expect(await vote("lee", state, "answer", { option: "stop" })).toBe("200 answered");
    expect((await agent.decided(state)).grant).toBeUndefined();
  });

  it("brings in the next tier on a pass, whose vote may outrun the hand-over; a repeat skips no tier", async () => {
    const state = await firm.agent("tiers-#").propose(pay(500));
    for (const _ of [1, 2]) expect(await vote("lee", state, "pass")).toBe("200 pending");
    const { body } = await firm.reviewer("sam").vote(state, "approve");
    expect([body.status, body.reviews[0].reviewers, body.votes.length]).toEqual(["approved", ["lee", "sam"], 2]);
  });

  it("hands nothing over for a pass in the last tier, or on a review that has its quorum", async () => {
    const last = await firm.agent().propose(pay(500));
    const met = await firm.agent("tiers-#").propose(pay(500), { signals: [{ trigger: "disputed_consent" }] });
    await vote("lee", met, "approve");
    for (const state of [last, met]) {
      const { body } = await firm.reviewer("lee").vote(state, "pass");
      expect([body.status, body.votes.at(-1).reviews]).toEqual(["pending", []]);
    }
  });
});

describe("a team's own notifier", () => {
  const submit = (state, reviewer, more = {}, id = undefined) => ({
    name: "vote-submitted",
    id,
    data: { escalation_id: state.escalation.id, reviewer, disposition: "approve", digest: state.digest, ...more },
  });
  const relay = (...events) => firm.bus.publish("notifier:pager", ...events);
  const refusals = async (agent) =>
    (await firm.eventsOf(agent, "vote-refused")).map(({ reviewer, code }) => `${reviewer} ${code}`);

  it("votes over HTTP only for those on its list", async () => {
    const state = await firm.agent().propose(pay(500));
    const relayed = (reviewer, name = "pager") => firm.bus.as(`notifier:${name}`).vote(state, "approve", { reviewer });
    const refused = await Promise.all([relayed(), relayed("kim"), relayed("sam"), relayed("lee", "unlisted")]);
    expect(refused.map(said)).toEqual(["400 invalid_request", "403 forbidden", "403 not_a_reviewer", "403 forbidden"]);
    expect((await relayed("lee")).body.votes.map(({ reviewer, via }) => [reviewer, via])).toEqual([
      ["lee", "notifier:pager"],
    ]);
  });

  it("votes over the bus only for those on its list, and each event gets one answer", async () => {
    const agent = firm.agent("pair-#");
    const state = await agent.escalate(pay(500));
    const once = submit(state, "lee", {}, "vote-1");
    await relay(submit(state, "kim"), once, once, submit(state, "lee"));
    await expect.poll(() => refusals(agent)).toEqual(["kim forbidden", "lee already_decided"]);
    expect((await firm.eventsOf(agent, "vote-recorded")).map(({ vote_id }) => vote_id)).toEqual(["vote-1"]);
    expect((await firm.read(state)).status).toBe("pending");
  });

  it("has a vote kept that arrives before the escalation does", async () => {
    const [agent, marker] = [firm.agent(), firm.agent()];
    const { digest } = await agent.propose(pay(500), { id: "first" });
    await agent.post("/v1/proposals/first/withdraw");
    await agent.decided({ id: "first" });
    const early = { escalation: { id: escalationIdOf(agent.name, "second") }, digest };
    await relay(submit(early, "lee"), submit(await marker.escalate(pay(500)), "kim"));
    await expect.poll(() => refusals(marker)).toEqual(["kim forbidden"]);
    expect((await agent.decided(await agent.propose(pay(500), { id: "second" }))).status).toBe("approved");
  });

  it("has an approval wait for the snapshot that it names, but never a reject", async () => {
    const [agent, other] = [firm.agent("tiers-#"), firm.agent("tiers-#")];
    const [state, doomed] = [await agent.escalate(pay(500)), await other.escalate(pay(500))];
    await relay(submit(state, "lee", { snapshot: 2 }), submit(doomed, "lee", { snapshot: 2, disposition: "reject" }));
    expect([(await other.decided(doomed)).status, (await firm.read(state)).votes]).toEqual(["rejected", []]);
    await vote("lee", state, "pass");
    expect((await agent.decided(state)).status).toBe("approved");
  });

  it("is told in the end that a vote was for no escalation", async () => {
    const [agent, escalation_id] = [firm.agent(), escalationIdOf("nobody", "nothing")];
    const state = await agent.escalate(pay(500));
    await relay(submit(state, "lee", { escalation_id }), submit(state, "kim"));
    await expect.poll(() => refusals(agent)).toEqual(["kim forbidden"]);
    firm.bus.clock.jump(MINUTE);
    await expect.poll(() => refusals({ name: undefined })).toEqual(["lee not_found"]);
  });
});

describe("reading", () => {
  it("answers a read that outruns the routing once it is routed", async () => {
    const agent = firm.agent();
    const reading = firm.read({ escalation: { id: escalationIdOf(agent.name, "soon") } }, "reviewer:lee");
    await agent.propose(pay(500), { id: "soon" });
    expect((await reading).status).toBe("pending");
  });

  it("shows an escalation to those it was routed to, their notifier, operators and auditors", async () => {
    const agent = firm.agent("tiers-#");
    const [lees, pats] = [
      await agent.escalate(pay(500)),
      await agent.escalate(pay(20, "b"), { signals: [{ trigger: "disputed_consent" }] }),
    ];
    const sees = async (source) => {
      const { body } = await firm.bus.as(source).get("/v1/escalations?status=pending");
      const listed = body.items?.filter((each) => each.agent === agent.name).length;
      const read = await Promise.all([lees, pats].map((state) => firm.read(state, source)));
      return [body.code ?? listed, ...read.map(({ code }) => code ?? "read")].join(" ");
    };
    const expected = {
      "reviewer:lee": "1 read not_found",
      "reviewer:pat": "1 not_found read",
      "reviewer:sam": "0 not_found not_found",
      "notifier:pager": "1 read not_found",
      "notifier:lee": "0 not_found not_found",
      "operator:ops": "2 read read",
      "auditor:ann": "2 read read",
      "executor:lee": "forbidden forbidden forbidden",
      [`agent:${agent.name}`]: "forbidden forbidden forbidden",
    };
    for (const [source, line] of Object.entries(expected)) expect([source, await sees(source)]).toEqual([source, line]);
  });

  it("pages a list by rows and by bytes, without a gap or a repeat", async () => {
    const long = call("say", { message: "x".repeat(500_000) });
    for (let count = 0; count < 6; count++) await firm.agent().escalate(long);
    expect((await firm.operator.get("/v1/escalations?limit=200")).body.next).not.toBeNull();
    const ids = async (query, after = "0") => {
      const { items, next } = (await firm.operator.get(`/v1/escalations?${query}&after=${after}`)).body;
      return [...items.map(({ id }) => id), ...(next ? await ids(query, next) : [])];
    };
    expect(await ids("limit=2")).toEqual(await ids("limit=200"));
  });
});
