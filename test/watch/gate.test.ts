import { afterAll, beforeAll, expect, it } from "vitest";
import { brief, call, deny, escalate, permit, route, TOOLS } from "../policy/builders.js";
import { startBus } from "../support/bus.js";

const configIn = (mode) => ({
  tools: { ...TOOLS, pay: { ...TOOLS.pay, confirm_within: "1m" } },
  mandates: [
    {
      ...{ mandate_id: "m", agents: ["*"], mode, default: "escalate" },
      clauses: [
        permit({ verb: ["pay"], max_amount: { value: 10, currency: "EUR" } }, { limit: { count: 2, per: "1d" } }),
        permit({ verb: ["mail"] }, { id: "mail", enforce: true, limit: { count: 1, per: "1d" } }),
        permit({ verb: ["fetch"] }, { id: "sampled", spot_check: 1 }),
        escalate({ verb: ["write"] }, { enforce: true }),
        deny({ verb: ["login"] }),
        escalate({ does: ["run"] }, { id: "running", enforce: true, standing: { max: "1h", count: 9, same: [] } }),
      ],
    },
  ],
  reviewers: { dana: {} },
  routes: [route("rest")],
});
const pay = (amount) => call("pay", { to: "acme", amount });
const shown = ({ status, verdict: { watched } }) => `${status} ${watched?.outcome} ${watched?.reasons.at(-1).code}`;

let bus;
beforeAll(async () => {
  bus = await startBus({ config: configIn("watch") });
});
afterAll(() => bus.stop());

const raisedFor = async (agent) => (await bus.events("escalation-raised")).filter(({ data }) => data.agent === agent);

it("lets calls go on with a grant, asks nobody and holds nothing", async () => {
  const agent = bus.as("agent:quiet");
  const actions = [pay(500), pay(500), pay(1), call("login", { password: "hunter2" }), call("new"), call("fetch")];
  const states = [];
  for (const action of actions) {
    states.push(await agent.propose(action));
    expect((await agent.redeem(states.at(-1), action)).body.basis).toBe("mandate");
  }
  expect(states.map(shown)).toEqual([
    "permitted escalate no_clause_matched",
    "permitted escalate no_clause_matched",
    "permitted permit clause_matched",
    "permitted deny clause_matched",
    "permitted deny unknown_tool",
    "permitted permit clause_matched",
  ]);
  expect(await raisedFor("quiet")).toEqual([]);
  expect(await bus.events("spot-check-requested")).toEqual([]);
  expect(JSON.stringify(await bus.events("action-evaluated"))).not.toContain("hunter2");
});

it("asks a person past an enforced clause's limit", async () => {
  const agent = bus.as("agent:mailer");
  expect((await agent.propose(call("mail", { to: "a" }))).status).toBe("permitted");
  const { status, verdict } = await agent.propose(call("mail", { to: "b" }));
  expect([status, verdict.watched]).toEqual(["pending", undefined]);
  expect(verdict.reasons.map(({ code }) => code)).toEqual(["clause_matched", "over_limit"]);
});

it.each([
  ["an enforced clause", call("write", { path: "/a" }), {}],
  ["the agent's own question", call("new"), { question: { situation: "It is new.", decision_required: "May I?" } }],
])("takes %s to a person, whose approval redeems", async (_, action, more) => {
  const agent = bus.as("agent:asker");
  const state = await agent.propose(action, more);
  expect([state.status, state.verdict.watched]).toEqual(["pending", undefined]);
  await expect.poll(async () => (await bus.as("reviewer:dana").vote(state, "approve")).status).toBe(200);
  expect((await agent.redeem(await agent.decided(state), action)).body.basis).toBe("review");
});

it("asks nobody about a watched call whose outcome is unknown", async () => {
  const agent = bus.as("agent:unsure");
  const report = async (action, state) => {
    const { grant_id } = (await agent.redeem(state, action)).body;
    expect((await agent.post(`/v1/grants/${grant_id}/outcome`, { result: "unknown" })).status).toBe(200);
  };
  await report(pay(1), await agent.propose(pay(1)));
  // The question about a later, approved call shows that the gate has read the first outcome too.
  const write = call("write", { path: "/b" });
  const asked = await agent.propose(write);
  await expect.poll(async () => (await bus.as("reviewer:dana").vote(asked, "approve")).status).toBe(200);
  await report(write, await agent.decided(asked));
  const confirmed = async () => (await raisedFor("unsure")).flatMap(({ data }) => data.confirms?.proposal_id ?? []);
  await expect.poll(confirmed).toEqual([asked.id]);
  expect((await agent.redeem(await agent.propose(pay(1)), pay(1))).status).toBe(200);
});

it("marks a covered call as watched only if another of its effects is", async () => {
  const agent = bus.as("agent:coder");
  const shell = (command) => call("Bash", { command }, { cwd: "/p" });
  const asked = await agent.propose(shell("node a.js"));
  const approve = () => bus.as("reviewer:dana").vote(asked, "approve", { standing: { for: "1h" } });
  await expect.poll(async () => (await approve()).status).toBe(200);
  await agent.decided(asked);
  const { status, verdict } = await agent.propose(shell("node a.js -v"));
  expect([status, verdict.watched]).toEqual(["permitted", undefined]);
  const mixed = shell("node a.js && rm -r /q");
  const state = await agent.propose(mixed);
  expect(shown(state)).toBe("permitted escalate no_clause_matched");
  expect((await agent.redeem(state, mixed)).status).toBe(200);
});

it("denies a stopped agent", async () => {
  await bus.as("operator:olga").post("/v1/stops", { agents: "halted", reason: "A drill" });
  const tried = async () => (await bus.as("agent:halted").propose(call("new"))).verdict;
  await expect.poll(async () => brief(await tried())).toBe("deny agent_suspended");
  expect((await tried()).watched).toBeUndefined();
});

it("records a passed limit, and starts to enforce with the limit whole and the watched grants void", async () => {
  const agent = bus.as("agent:payer");
  const watched = [];
  for (const amount of [1, 2, 3]) watched.push(await agent.propose(pay(amount)));
  expect(watched.map(shown)).toEqual([
    "permitted permit clause_matched",
    "permitted permit clause_matched",
    "permitted escalate over_limit",
  ]);

  await bus.reconfigure(configIn("enforce"));
  for (const [index, state] of watched.entries()) {
    const { status, body } = await agent.redeem(state, pay(index + 1));
    expect([status >= 400, body.detail]).toEqual([true, expect.stringContaining("only watched")]);
  }
  const statuses = [];
  for (const amount of [1, 2, 3]) statuses.push((await agent.propose(pay(amount))).status);
  expect(statuses).toEqual(["permitted", "permitted", "pending"]);
});
