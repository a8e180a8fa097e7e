import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { CONFIG, exportedLines, PATIENCE, pay } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";

const WATCHING = { mandate_id: "trial", agents: ["trial-*"], mode: "watch", default: "deny", clauses: [] };
const config = { ...CONFIG, mandates: [...CONFIG.mandates, WATCHING] };
const SMALL = pay("dairy", 5);

let bus: Awaited<ReturnType<typeof startBus>>;
const ops = () => bus.as("operator:ops");
const stop = async (agents, reason = "Paying twice") => (await ops().post("/v1/stops", { agents, reason })).body;
const lift = ({ id }) => ops().post(`/v1/stops/${id}/lift`);
const live = async () => (await ops().get("/v1/stops")).body.items;
const codes = ({ verdict }) => verdict.reasons.map(({ code }) => code);
const isStopped = async (agent) => codes(await bus.as(`agent:${agent}`).propose(SMALL)).includes("agent_suspended");
const liftAll = async () => void (await Promise.all((await live()).map(lift)));

beforeAll(async () => {
  bus = await startBus({ config, services: ["gate", "router", "authorization", "audit"] });
});
afterEach(liftAll);
afterAll(() => bus.stop());

describe("a stop", () => {
  it("denies whatever its agents propose, asks nobody, and keeps the operator's reason from them", async () => {
    await stop("*-1", "Suspected of fraud");
    const agent = bus.as("agent:bank-1");
    const question = { situation: "Two bills match.", decision_required: "Which one?" };
    const states = await Promise.all([
      agent.propose(SMALL),
      agent.propose(pay("dairy", 500)),
      agent.propose({ tool: "unheard_of", arguments: {} }),
      agent.propose(undefined, { question }),
      bus.as("agent:trial-1").propose(SMALL),
    ]);
    for (const state of states) {
      expect([state.status, codes(state), state.grant, state.escalation, state.verdict.watched]).toEqual([
        ...["denied", ["agent_suspended"]],
        ...[undefined, undefined, undefined],
      ]);
    }
    expect(JSON.stringify(states)).not.toContain("fraud");
    const { body: advice } = await agent.post("/v1/check", { proposal: { id: "a", action: SMALL } });
    expect([advice.outcome, advice.reasons[0].code]).toEqual(["deny", "agent_suspended"]);
    expect((await bus.as("agent:bank-2").propose(SMALL)).status).toBe("permitted");
  });

  it("holds earlier grants, and those approved meanwhile, until it is lifted", async () => {
    const agent = bus.as("agent:bank-3");
    const large = pay("mill", 500);
    const [permit, used, pending] = await Promise.all([SMALL, SMALL, large].map((action) => agent.propose(action)));
    expect((await agent.redeem(used, SMALL, { attempt: "first" })).status).toBe(200);
    const set = await stop("bank-3");
    await expect.poll(async () => (await bus.as("reviewer:dana").vote(pending, "approve")).status, PATIENCE).toBe(200);
    const approved = await agent.decided(pending);
    const tries = () => Promise.all([agent.redeem(permit, SMALL), bus.as("executor:one").redeem(approved, large)]);
    for (const { status, body } of [...(await tries()), await agent.redeem(used, SMALL, { attempt: "first" })]) {
      expect([status, body.code, body.detail]).toEqual([403, "mandate_changed", expect.stringContaining(set.id)]);
    }
    expect((await agent.redeem(used, SMALL)).body.code).toBe("grant_used");
    await lift(set);
    expect((await tries()).map(({ status }) => status)).toEqual([200, 200]);
  });

  it("is for operators, is set and lifted once however often it is asked, and is in the audit", async () => {
    const body = { agents: "bank-4", reason: "Line one\nand \u0000 two" };
    for (const source of ["agent:bank-4", "reviewer:dana", "auditor:al"]) {
      const caller = bus.as(source);
      const answers = [caller.post("/v1/stops", body), caller.get("/v1/stops"), caller.post("/v1/stops/a/lift")];
      expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([403, 403, 403]);
    }
    const [set, again] = await Promise.all([stop(body.agents, body.reason), stop(body.agents, body.reason)]);
    expect([again, await live()]).toEqual([set, [{ ...set, ...body, by: "operator:ops" }]]);
    const lifted = (await bus.as("operator:kai").post(`/v1/stops/${set.id}/lift`)).body;
    expect([lifted.lifted.by, (await lift(set)).body, await live()]).toEqual(["operator:kai", lifted, []]);
    expect((await lift({ id: "stop_0" })).status).toBe(404);
    const audited = async () =>
      (await exportedLines(bus))
        .filter((line) => line.includes(`"id":"${set.id}"`) && line.includes("escbus.stop-"))
        .map((line) => JSON.parse(line).event.data);
    await expect.poll(audited, PATIENCE).toEqual(expect.arrayContaining([set, lifted]));
    expect(await audited()).toHaveLength(2);
  });

  it.for(["", "agent:bank-1", "bank-?", "bank-1,bank-2", "'*'"])(
    "refuses the pattern %j, which fits no name",
    async (agents) => {
      expect(await stop(agents)).toMatchObject({ code: "invalid_request", detail: expect.stringContaining("pay-*") });
    },
  );

  it("holds exactly the agents that some stop names, in any order of stopping and lifting", async () => {
    const COVERS = { "*": "a ab b", "bank-a": "a", "bank-a*": "a ab", "*b": "ab b", "bank-": "", "BANK-*": "" };
    const steps = fc.array(fc.constantFrom(...Object.keys(COVERS)), { minLength: 3, maxLength: 6 });
    const holds = fc.asyncProperty(steps, async (patterns) => {
      const on = new Map();
      for (const name of ["a", "ab", "b"]) expect(await isStopped(`bank-${name}`)).toBe(false);
      for (const pattern of patterns) {
        const earlier = await bus.as("agent:bank-ab").propose(SMALL);
        if (on.has(pattern)) await lift(on.get(pattern)).then(() => on.delete(pattern));
        else on.set(pattern, await stop(pattern));
        const held = [...on.keys()].flatMap((each) => COVERS[each].split(" "));
        for (const name of ["a", "ab", "b"]) expect(await isStopped(`bank-${name}`)).toBe(held.includes(name));
        if (!earlier.grant) continue;
        expect((await bus.as("executor:one").redeem(earlier, SMALL)).status).toBe(held.includes("ab") ? 403 : 200);
      }
    });
    await fc.assert(holds.afterEach(liftAll), { seed: 15, numRuns: 8 });
  });

  it("can be set while the configuration is broken, and outlasts a restart", async () => {
    writeFileSync(bus.configPath, "mandates: [");
    await expect.poll(() => bus.logs.some(({ msg }) => msg.includes("is refused")), PATIENCE).toBe(true);
    await stop("bank-*");
    expect(await isStopped("bank-5")).toBe(true);
    await bus.reconfigure(config);
    await bus.restart();
    await expect.poll(() => isStopped("bank-5"), PATIENCE).toBe(true);
  });
});

it("escbus stop and resume say what they did, and lift only the stop that is named", async () => {
  const run = (...args) => escbus(args, { env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("operator:ops") } });
  const expanded = await run("stop", "README.md", "docs", "--reason", "Looping");
  expect([expanded.code, expanded.stderr, await live()]).toEqual([1, expect.stringContaining("in quotes"), []]);
  expect((await run("stop", "bank-*", "--reason", "Looping")).stdout).toBe(
    "Stopped bank-*. Nothing of theirs is permitted or redeemed until: escbus resume 'bank-*'\n",
  );
  const other = await stop("trial-1", "Noisy \u001b[2J");
  const { stdout } = await run("stop", "--list");
  expect(stdout).toMatch(/^bank-\* {2}stop_\w+ {2}operator:ops {2}\S+ {2}Looping\ntrial-1 /);
  expect(stdout).not.toContain("\u001b");
  const partial = await run("resume", "bank-1");
  expect([partial.code, partial.stderr]).toEqual([1, expect.stringMatching(/^Nothing was lifted.*\nbank-\*/)]);
  expect((await run("resume", "bank-*")).stdout).toMatch(new RegExp(`still on:\ntrial-1  ${other.id}`));
  expect([(await run("resume")).stdout, await live()]).toEqual(["Resumed trial-1.\n", []]);
});
