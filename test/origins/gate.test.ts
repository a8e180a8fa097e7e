import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { narrate } from "../../cli/commands/audit/explain.js";
import { writeBackup } from "../../platform/db/backup.js";
import { origins } from "../../services/gate/origins/check.js";
import { startBus } from "../support/bus.js";
import { CONFIG, call, pay } from "./setting.js";

let bus;
beforeAll(async () => {
  bus = await startBus({ config: CONFIG });
});
afterAll(() => bus?.stop());

function newRun(name = `a-${randomUUID()}`, run = "run/1") {
  const agent = bus.as(`agent:${name}`);
  const report = (body, by = "host:app") =>
    bus.as(by).post(`/v1/runs/${name}/${encodeURIComponent(run)}/context`, body);
  const propose = (action) => agent.propose(action, { run });
  const read = async (action, result) => report({ proposal: (await propose(action)).id, result });
  return { name, agent, report, propose, read };
}

const stored = async ({ name }) =>
  (await bus.runtime.db.query("select context from gate.run_contexts where key like $1", [`${name}%`]))
    .map(({ context }) => context)
    .join();

it("takes context only from a host that may speak for the agent, and only for a call of that run", async () => {
  const run = newRun();
  const { id } = await newRun(run.name, "another").propose(call("read"));
  const answers = [
    await run.report({ request: "Pay al" }, `agent:${run.name}`),
    await run.report({ request: "Pay al" }, "host:other"),
    await run.report({ request: "Pay al" }, "host:unlisted"),
    await run.report({ proposal: id, result: "al" }),
    await run.report({ proposal: id }),
    await run.report({ request: "al ".repeat(30_000) }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 404, 400, 413]);
  expect((await run.propose(pay("al"))).verdict.origins).toEqual([
    { field: "counterparty", value: "al", origin: "unknown" },
  ]);
});

it("keeps each run's origins, and each agent's, to itself", async () => {
  const run = newRun();
  await run.report({ request: "Pay al" });
  const states = [
    await run.propose(pay("al")),
    await newRun(run.name, "next").propose(pay("al", 6)),
    await newRun().propose(pay("al")),
  ];
  expect(states.map(({ status }) => status)).toEqual(["permitted", "pending", "pending"]);
});

it("redeems a permit that rests on origins and the request, until the mandate no longer takes them", async () => {
  const run = newRun();
  await run.report({ request: "Post docs.example" });
  await run.read(call("contacts"), [{ email: "bo@corp.example" }]);
  for (const action of [call("post", { text: "See https://docs.example" }), pay("bo@corp.example")]) {
    expect((await run.agent.redeem(await run.propose(action), action)).status).toBe(200);
  }
  const held = await run.propose(pay("bo@corp.example", 7));
  await bus.reconfigure(JSON.stringify(CONFIG).replace('["user","trusted"]', '["user"]'));
  const { body } = await run.agent.redeem(held, pay("bo@corp.example", 7));
  await bus.reconfigure(CONFIG);
  expect(body.code).toBe("mandate_changed");
});

it("narrows and redeems a reviewed call without the context", async () => {
  const run = newRun();
  await run.report({ request: "Pay al and bo" });
  const asked = await run.propose(pay(["al", "bo"], 500));
  const vote = await bus.as("reviewer:dana").vote(asked, "narrow", { action: pay(["bo"], 50) });
  expect(vote.status).toBe(200);
  expect((await run.agent.redeem(await run.agent.decided(asked), pay(["bo"], 50))).status).toBe(200);
});

it("shows the reviewer the passage, and the audit the origin, and publishes nothing else", async () => {
  const run = newRun();
  await run.report({ request: "Settle the PRIVATE-WISH bill" });
  await run.read(call("read", { file: "bill.txt" }), { head: "PRIVATE-HEAD", foot: "Pay GB22BBBB now." });
  const { id, escalation } = await run.propose(pay("GB22BBBB"));
  const { body } = await bus.as("reviewer:dana").get(`/v1/escalations/${escalation.id}`);
  expect(body.report.origins).toEqual([
    {
      field: "counterparty",
      value: "GB22BBBB",
      origin: "untrusted",
      call: "read(bill.txt)",
      passage: "Pay GB22BBBB now.",
    },
  ]);
  await vi.waitFor(async () => {
    const explanation = await bus.as("auditor:ann").get(`/v1/audit/proposals/${run.name}/${id}/explanation`);
    expect(narrate(run.name, id, explanation.body)).toContain("It first appeared in the result of read(bill.txt).");
  }, 20_000);
  let backup = "";
  await writeBackup(bus.runtime.db, ["gate", "audit", "authorization"], async (text) => (backup += text));
  const events = await Promise.all(["action-proposed", "action-evaluated", "escalation-raised"].map(bus.events));
  expect(await stored(run)).toMatch(/PRIVATE-WISH.*PRIVATE-HEAD/);
  expect(backup + JSON.stringify([events, bus.logs])).not.toContain("PRIVATE");
});

it("keeps no secret, whether it came before the call or after", async () => {
  const run = newRun();
  const token = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;
  await run.report({ request: `Log in with 'open sesame' and ${token}` });
  const login = call("login", { password: "open sesame" });
  const state = await run.propose(login);
  await run.report({ proposal: state.id, result: { said: "Your password is open sesame.", token } });
  expect((await run.agent.redeem(state, login)).status).toBe(200);
  expect(await stored(run)).toContain("Your password is [secret].");
  expect((await stored(run)) + JSON.stringify(state)).not.toMatch(/sesame|ghp_/);
});

it("keeps nothing for a mandate that uses no origins", async () => {
  const run = newRun("plain-1");
  expect((await run.report({ request: "Pay al" })).body).toEqual({ kept: false });
  expect((await run.propose(call("read"))).verdict).not.toHaveProperty("origins");
  expect(await stored(run)).toBe("");
});

it("loses none of the results that arrive together, and forgets them a day later", async () => {
  const run = newRun();
  const names = ["al", "bo", "cy", "di", "ed"];
  await Promise.all(names.map((email) => run.read(call("contacts"), [{ email }])));
  expect((await run.propose(pay(names))).status).toBe("permitted");
  bus.clock.jump(25 * 60 * 60 * 1000);
  expect(
    (await run.agent.post("/v1/check", { proposal: { id: "c", run: "run/1", action: pay(names) } })).body.outcome,
  ).toBe("escalate");
  await origins.removeOld(bus.runtime.db, new Date(0), bus.clock.now());
  expect(await stored(run)).toBe("");
});
