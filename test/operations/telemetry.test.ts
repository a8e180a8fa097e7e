import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { CONFIG, eventRows, pay } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { metricsOf } from "./metrics.js";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const { rules } = parse(read("deploy/alerts.yaml")).groups[0];
const DAY = 86_400_000;
let bus;

beforeAll(async () => {
  bus = await startBus({ config: { ...CONFIG, settings: { retention: "1d" } } });
});
afterAll(() => bus.stop());

describe("the alert rules", () => {
  it("name only metrics that are served, and error codes that have a series from the start", async () => {
    const { body } = await bus.as("operator:olu").get("/metrics");
    const served = [...body.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name);
    const named = rules.flatMap(({ expr }) => expr.match(/escbus_\w+/g) ?? []);
    const series = rules.flatMap(({ expr }) => expr.match(/escbus_\w+\{code="\w+"\}/g) ?? []);
    expect([named.length, series.length]).toEqual([rules.length - 1, 3]);
    expect(named.filter((name) => !served.includes(name))).toEqual([]);
    expect(series.filter((each) => !body.includes(`${each} 0`))).toEqual([]);
  });

  it("are each in the runbook", () => {
    expect(rules.map(({ alert }) => alert).filter((name) => !read("docs/guides/runbook.md").includes(name))).toEqual(
      [],
    );
  });
});

describe("the metrics", () => {
  it("show the age of the oldest pending escalation", async () => {
    const state = await bus.as("agent:bank-1").propose(pay("old", 500));
    await expect.poll(() => metricsOf(bus)).toMatchObject({ escbus_pending_escalations: 1 });
    bus.clock.jump(600_000);
    expect(Math.floor((await metricsOf(bus)).escbus_oldest_pending_seconds / 60)).toBe(10);
    await bus.as("reviewer:dana").vote(state, "reject");
    expect(await metricsOf(bus)).toMatchObject({ escbus_pending_escalations: 0, escbus_oldest_pending_seconds: 0 });
  });

  it("show the lag of a service that is held up", async () => {
    const lag = async () => (await metricsOf(bus))['escbus_consumer_lag{service="router"}'];
    await expect.poll(lag).toBe(0);
    await bus.runtime.db.transaction(async (tx) => {
      await tx.script("lock table router.routings");
      await bus.as("agent:bank-1").propose(pay("held", 500));
      await expect.poll(lag).toBeGreaterThan(0);
    });
    await expect.poll(lag).toBe(0);
  });

  it("count refusals by code", async () => {
    await bus.as("agent:bank-1").get("/metrics");
    expect((await metricsOf(bus))['escbus_http_refusals_total{code="forbidden"}']).toBe(1);
  });
});

it("carries a proposal's traceparent through to its decision and its grant's use", async () => {
  const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
  const [agent, action] = [bus.as("agent:bank-traced"), pay("traced", 500)];
  const { body: state } = await agent.post("/v1/proposals", { id: "traced", action }, { traceparent });
  await bus.as("reviewer:dana").vote(state, "approve");
  await agent.redeem(await agent.decided(state), action);
  const traced = async () => (await eventRows(bus)).filter(({ event }) => event.traceparent === traceparent);
  await expect
    .poll(async () => (await traced()).map(({ name }) => name).sort())
    .toEqual([
      ...["action-evaluated", "decision-recorded", "escalation-raised"],
      ...["escalation-routed", "grant-redeemed", "vote-recorded"],
    ]);
});

it("removes old bodies with nobody asking, and keeps their ids taken", async () => {
  const [agent, action] = [bus.as("agent:bank-old"), pay("retained", 500)];
  const state = await agent.propose(action);
  await bus.as("reviewer:dana").vote(state, "approve");
  await agent.decided(state);
  // A start runs a round at once, which saves waiting a minute for the next.
  await bus.restart(() => bus.clock.jump(2 * DAY));
  await expect.poll(async () => (await agent.get(`/v1/proposals/${state.id}`)).status).toBe(404);
  const listed = async () => (await bus.as("operator:olu").get("/v1/escalations")).body.items.map(({ id }) => id);
  await expect.poll(listed).not.toContain(state.escalation.id);
  expect((await agent.post("/v1/proposals", { id: state.id, action })).status).toBe(409);
  expect((await bus.as("auditor:ada").get(`/v1/audit/proposals/bank-old/${state.id}`)).status).toBe(200);
});
