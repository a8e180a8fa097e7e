import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { brief, call, claimsOf, mandate, permit, useFleet } from "./fleet.js";

const { agent, as, bus, decide, escalation, eventsOf, ok } = useFleet(
  {
    mandates: [
      mandate("spot", [permit("all", { verb: ["note"] }, { spot_check: 1 }), permit("none", { verb: ["look"] })]),
    ],
  },
  { services: SERVICE_NAMES },
);

const LOOK = call("look");
const LARGE = call("pay", { to: "acme", amount: 500 });
const raw = (args) => `{"id":"p","action":{"tool":"note","arguments":${args}}}`;
const problem = ({ status, body }) => `${status} ${body.code}`;

describe("a proposal", () => {
  it("that is permitted has a grant for that digest, the same however often it is fetched", async () => {
    const bank = agent();
    const action = call("pay", { amount: 5, to: "acme" });
    const state = await bank.propose(action, { id: "p", run: "r" });
    const form = `{"action":{"arguments":{"amount":5,"to":"acme"},"tool":"pay"},"agent":"${bank.name}"}`;
    const digest = `sha256:${createHash("sha256").update(form).digest("hex")}`;
    expect(state).toEqual({
      ...{ id: "p", agent: bank.name, run: "r", status: "permitted", digest },
      verdict: {
        outcome: "permit",
        clause: "small",
        mandate: { id: "bank", version: expect.stringMatching(/^sha256:/) },
        operation: {
          ...{ kind: "transaction", verb: "pay", target: "acme", counterparty: "acme" },
          amount: { value: "5", currency: "EUR" },
        },
        reasons: [{ code: "clause_matched", message: 'Clause "small" permits this.' }],
      },
      grant: expect.any(String),
      grant_expires_at: new Date(claimsOf(state).exp * 1000).toISOString(),
    });
    expect(claimsOf(state)).toMatchObject({ sub: bank.name, digest, basis: "mandate", needs: [], approvers: [] });
    bus().clock.jump(5000);
    expect(await bank.propose(action, { id: "p", run: "r" })).toEqual(state);
    expect(await ok(bank.get("/v1/proposals/p"))).toEqual(state);
    expect(await eventsOf(bank, "action-evaluated", 1)).toEqual([
      { agent: bank.name, proposal: { id: "p", action, run: "r" }, digest, verdict: state.verdict },
    ]);
  });

  it("that is repeated after its decision gives the decision", async () => {
    const bank = agent();
    const approved = await decide(await bank.propose(LARGE, { id: "p" }), "approve");
    expect(approved.status).toBe("approved");
    expect(await bank.propose(LARGE, { id: "p" })).toEqual(approved);
  });

  it.each([[{ action: call("note") }], [{ run: "other" }], [{ signals: [{ trigger: "ambiguity" }] }]])(
    "conflicts with an earlier one of its id that lacked %j",
    async (change) => {
      const bank = agent();
      const first = await bank.propose(LOOK, { id: "p" });
      expect(problem(await bank.post("/v1/proposals", { id: "p", action: LOOK, ...change }))).toBe("409 id_conflict");
      expect(await ok(bank.get("/v1/proposals/p"))).toEqual(first);
    },
  );

  it("is seen, withdrawn and listed only by its own agent", async () => {
    const [mine, other] = [agent(), agent()];
    await mine.propose(LARGE, { id: "p" });
    expect(problem(await other.get("/v1/proposals/p"))).toBe("404 not_found");
    expect(problem(await other.post("/v1/proposals/p/withdraw"))).toBe("404 not_found");
    expect(await ok(other.get("/v1/proposals"))).toEqual({ items: [], next: null });
    expect(await other.tries(LOOK, { id: "p" })).toBe("permitted");
    expect(problem(await as("reviewer:dana").post("/v1/proposals", { id: "q", action: LOOK }))).toBe("403 forbidden");
  });

  it("is found under an id with a slash, spaces and other scripts, of the greatest length", async () => {
    const bank = agent();
    const state = await bank.propose(LOOK, { id: "a/b ?#%".padEnd(256, "支") });
    expect(await bank.decided(state)).toEqual(state);
  });

  it("is listed oldest first, in pages, by run and by status", async () => {
    const bank = agent();
    const actions = { a: LOOK, b: LARGE, c: call("mail"), d: LOOK, e: call("erase") };
    for (const [id, action] of Object.entries(actions)) await bank.propose(action, { id, run: id < "d" ? "1" : "2" });
    const pages = async (query, after = "") => {
      const { items, next } = await ok(bank.get(`/v1/proposals?limit=2&${query}${after}`));
      return [items.map(({ id }) => id).join(""), ...(next ? await pages(query, `&after=${next}`) : [])];
    };
    expect(await pages("")).toEqual(["ab", "cd", "e"]);
    expect(await pages("run=1")).toEqual(["ab", "c"]);
    expect(await pages("status=pending")).toEqual(["be"]);
    expect(await pages("status=permitted&run=2")).toEqual(["d"]);
  });

  it("is listed in shorter pages if it is large", async () => {
    const bank = agent();
    const signals = Array(32).fill({ trigger: "resource_overrun", detail: "x".repeat(8000), resolution: "Done." });
    await Promise.all(Array.from({ length: 6 }, () => bank.propose(LOOK, { signals })));
    const first = await ok(bank.get("/v1/proposals"));
    const second = await ok(bank.get(`/v1/proposals?after=${first.next}`));
    expect([first.items.length, second.items.length, second.next]).toEqual([5, 1, null]);
  });

  it("is held by ?wait until it is decided, and given as pending if the time runs out", async () => {
    const bank = agent();
    const pending = await ok(bank.post("/v1/proposals?wait=0.05", { id: "p", action: LARGE }));
    expect(pending.status).toBe("pending");
    const waiting = ok(bank.post("/v1/proposals?wait=86400", { id: "p", action: LARGE }));
    await decide(pending, "reject", { comment: "No." });
    const { status, decision, grant } = await waiting;
    expect([status, decision.by, decision.comment, grant]).toEqual(["rejected", ["dana"], "No.", undefined]);
  });

  it("that is marked for a spot check has its grant at once", async () => {
    const spot = agent("spot");
    await spot.propose(LOOK);
    await spot.propose(call("note", { to: "x" }), { signals: [{ trigger: "ambiguity" }] });
    const state = await spot.propose(call("note"));
    await ok(spot.redeem(state, call("note")));
    const [check] = await eventsOf(spot, "spot-check-requested", 1);
    expect([check.grant_id, check.digest]).toEqual([claimsOf(state).jti, state.digest]);
  });
});

describe("awkward input", () => {
  it("keeps a NUL in arguments and prose, all the way to the reviewer and the grant", async () => {
    const bank = agent();
    const action = call("pay", { to: "acme", amount: 500, "k\0": "a\0b" });
    const state = await bank.propose(action, { justification: "c\0\ud800" });
    expect((await escalation(state)).report).toMatchObject({ action, justification: "c\0\ud800" });
    await ok(bank.redeem(await decide(state, "approve"), action));
  });

  it.each([
    ['{"to":"a\\u0000"}', "denied invalid_request"],
    ['{"text":"\\ud800"}', "denied invalid_request"],
    ['{"\\udc00":1}', "denied invalid_request"],
    ['{"n":1e999}', "denied unsafe_number"],
    ['{"n":9007199254740991,"constructor":1}', "permitted"],
  ])("records a verdict on the arguments %s", async (args, expected) => {
    const bank = agent();
    const state = await ok(bank.post("/v1/proposals", raw(args)));
    expect(brief(state)).toBe(expected);
    expect(await ok(bank.post("/v1/proposals", raw(args)))).toEqual(state);
    await eventsOf(bank, "action-evaluated", 1);
  });

  it.each([
    ["a __proto__ key", raw('{"__proto__":{"to":"x"}}'), "400 invalid_request", "__proto__"],
    ["65 levels", raw(`{"a":${"[".repeat(62)}${"]".repeat(62)}}`), "400 invalid_request", "64 levels"],
    ["100,000 levels", raw(`{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`), "400 invalid_request", "64 levels"],
    ["too many bytes", raw(`{"a":"${"x".repeat(512 * 1024)}"}`), "413 too_large", "512 KiB"],
    ["numbers that grow", raw(`{"a":[${"1e15,".repeat(40_000)}1]}`), "413 too_large", "written out"],
    ["broken JSON", '{"id":', "400 invalid_request", "not JSON"],
    ["no id", { action: LOOK }, "400 invalid_request", '"id" is required'],
    ["a NUL in its id", { id: "a\0", action: LOOK }, "400 invalid_request", '"id"'],
    ["a reserved id", { id: "escbus:x", action: LOOK }, "400 invalid_request", '"id" must not start'],
    ["half a pair in its run", { id: "p", run: "\ud800", action: LOOK }, "400 invalid_request", '"run"'],
    ["no action", { id: "p" }, "400 invalid_request", '"action" is required'],
    ["no arguments", { id: "p", action: { tool: "look" } }, "400 invalid_request", '"action.arguments"'],
    ["an unknown field", { id: "p", action: LOOK, agent: "x" }, "400 invalid_request", 'no field "agent"'],
    ["a new trigger", { id: "p", action: LOOK, signals: [{ trigger: "x" }] }, "400 invalid_request", "signals[0]"],
  ])("refuses a body with %s, and says why", async (_, body, expected, words) => {
    const bank = agent();
    const response = await bank.post("/v1/proposals", body);
    expect([problem(response), response.body.detail]).toEqual([expected, expect.stringContaining(words)]);
    expect(response.headers.get("content-type")).toContain("application/problem+json");
    expect((await ok(bank.get("/v1/proposals"))).items).toEqual([]);
  });

  it("carries the deepest and nearly the largest action to its redemption", async () => {
    const bank = agent();
    const deep = JSON.parse(`${"[".repeat(61)}${"]".repeat(61)}`);
    const action = call("erase", { deep, text: "x".repeat(511 * 1024) });
    await ok(bank.redeem(await decide(await bank.propose(action), "approve"), action));
  });
});

describe("proposals from the bus", () => {
  const publish = ({ name }, ...proposals) =>
    bus().publish(`agent:${name}`, ...proposals.map((data) => ({ name: "action-proposed", data })));

  it("meet the same mandate and history as those by HTTP", async () => {
    const bank = agent();
    await bank.propose(LARGE, { id: "first" });
    const held = call("note", { to: "acme" });
    await publish(bank, { id: "a", action: LARGE }, { id: "b", action: held }, { id: "c", action: LOOK });
    await eventsOf(bank, "action-evaluated", 4);
    const { items } = await ok(bank.get("/v1/proposals"));
    expect(items.map(brief)).toEqual(["pending", "denied duplicate", "denied held_by_escalation", "permitted"]);
    await ok(bank.redeem(items[3], LOOK));
  });

  it("are judged once within one batch, where a conflict or an invalid one is refused and blocks nothing", async () => {
    const bank = agent();
    const first = { id: "p", action: LOOK };
    const invalid = [{ id: "bad", action: LOOK, extra: 1 }, null, { id: "escbus:x", action: LOOK }];
    await publish(bank, first, first, { id: "p", action: LARGE }, ...invalid, { id: "q", action: LOOK });
    const judged = await eventsOf(bank, "action-evaluated", 2);
    expect(judged.map(({ proposal }) => proposal)).toEqual([first, { id: "q", action: LOOK }]);
    const refused = await eventsOf(bank, "proposal-refused", 4);
    expect(refused.map(({ proposal_id, code }) => `${proposal_id} ${code}`).sort()).toEqual([
      "bad invalid_request",
      "escbus:x invalid_request",
      "null invalid_request",
      "p id_conflict",
    ]);
  });
});

describe("the report", () => {
  it("is whole, and says whose words are whose", async () => {
    const bank = agent();
    await bank.propose(LOOK, { id: "elsewhere", run: "other" });
    await bank.propose(call("look", { to: "bill" }), { id: "before", run: "r" });
    const later = { id: "later", label: "Later", consequence: "A late fee." };
    const state = await bank.propose(LARGE, {
      run: "r",
      question: { situation: "It is due.", decision_required: "Pay?", options: [later], recommendation: "Pay." },
      signals: [{ trigger: "resource_overrun", detail: "Slow.", resolution: "Waited." }],
      ...{ justification: "Rent.", safe_to_continue: ["Filing"], confidence: 0.99 },
    });
    const { needs, report } = await escalation(state);
    const text = expect.any(String);
    const vote = (id, disposition = id) => ({ id, disposition, author: "bus", label: text, consequence: text });
    expect(needs).toEqual(["permission", "judgment"]);
    expect(report).toEqual({
      triggers: [
        { code: "no_clause_matched", type: "mandatory", need: "permission", message: text },
        { code: "resource_overrun", type: "discretionary", detail: "Slow.", message: text },
        { code: "question", type: "mandatory", need: "judgment", message: text },
      ],
      ...{ author: "agent", situation: "It is due.", decision_required: "Pay?", recommendation: "Pay." },
      ...{ action: LARGE, operation: state.verdict.operation, clause: null },
      ...{ consequence: "The money leaves.", irreversible: false, narrowable: { amount: "lower" } },
      options: [
        ...["approve", "narrow", "request_evidence", "reject"].map((id) => vote(id)),
        { ...later, disposition: "answer", author: "agent" },
        vote("stop", "answer"),
      ],
      ...{ justification: "Rent.", safe_to_continue: ["Filing"], claims: [], facts: null },
      recent_actions: [{ id: "before", verb: "look", target: "bill", status: "permitted", at: text }],
    });
  });

  it("of a bare question offers answers only, and an answer grants nothing", async () => {
    const state = await agent().propose(undefined, { question: { situation: "Lost.", decision_required: "Go on?" } });
    expect((await escalation(state)).report.options.map(({ id }) => id)).toEqual(["continue", "stop"]);
    const { status, decision, grant } = await decide(state, "answer", { option: "continue" });
    expect([status, decision.option, grant]).toEqual(["answered", "continue", undefined]);
  });
});

it("takes run events under the agent's own name, and names the field that one lacks", async () => {
  const bank = agent();
  const send = (body) => bank.post("/v1/runs/r%2F1/events", body);
  expect(await ok(send({ id: "e", type: "run-started", level: "L1" }), 202)).toEqual({ id: "e" });
  expect(await eventsOf(bank, "run-started", 1)).toEqual([{ run: "r/1", level: "L1" }]);
  expect((await ok(send({ id: "f", type: "run-started" }), 400)).detail).toBe('"level" is required.');
  expect(problem(await send({ id: "g", type: "decision-recorded" }))).toBe("400 invalid_request");
});

it("leaves no dead letter and logs no error after all of this", async () => {
  expect(await bus().deadLetters()).toEqual([]);
  expect(bus().logs.filter(({ level }) => level >= 50)).toEqual([]);
});
