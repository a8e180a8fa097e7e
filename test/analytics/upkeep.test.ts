import { describe, expect, it } from "vitest";
import { deliver, read, sharedBus, startAnalytics } from "./delivery.js";
import { CONFIG, call, eventsOf, pay, runEvent } from "./history.js";

const at = Date.parse("2026-03-02T09:30:15Z");
const metricsOf = async (bus) => (await bus.as("operator:olga").get("/metrics")).body;

describe("what analytics tells others", () => {
  const says = (confidence) => ({ confidence, model: { name: "small", prompt_version: "v2" } });
  const history = [
    { at, action: pay(1), says: says(0.99), ending: "approved", afterMs: 4000 },
    { at, action: pay(2), says: says(1), ending: "rejected", afterMs: 40_000 },
    { at, action: pay(3), says: says(0.3), ending: "narrowed", narrowedTo: "1", afterMs: 40_000 },
    { at, action: pay(4), says: says(0.99), ending: "expired" },
    { at, action: call("made-up-by-the-agent"), agent: "its-own-name" },
  ].flatMap(eventsOf);
  const bus = sharedBus({}, () => deliver(bus, [...history, ...history]));

  it("sends the review page each model's record, counting only findings", async () => {
    await expect
      .poll(async () => (await bus.events("calibration-updated")).at(-1)?.data)
      .toEqual({
        ...{ model: "small", prompt_version: "v2", tool: "pay", as_of: expect.any(String) },
        bins: [
          { from: 0.3, to: 0.4, reviewed: 1, right: 0 },
          { from: 0.9, to: 1, reviewed: 2, right: 1 },
        ],
      });
  });

  it("counts each event once in the metrics, under no label that an agent chose", async () => {
    const text = await metricsOf(bus);
    expect(text.split("\n")).toEqual(
      expect.arrayContaining([
        'escbus_proposals_total{verdict="escalated"} 4',
        'escbus_proposals_total{verdict="denied"} 1',
        'escbus_proposals_total{verdict="permitted"} 0',
        'escbus_decisions_total{status="expired"} 1',
        'escbus_triggers_total{trigger="clause_matched"} 4',
        'escbus_decision_seconds_bucket{le="5"} 1',
        "escbus_decision_seconds_count 3",
      ]),
    );
    expect(text).not.toMatch(/made-up|its-own-name|small/);
  });
});

it("removes per-proposal rows past their retention, and keeps the figures and what is pending", async (test) => {
  const bus = await startAnalytics();
  test.onTestFinished(() => bus.stop());
  const [verdict, ...review] = eventsOf({ at, action: pay(5), ending: "rejected", says: { run: "r" } });
  const ended = [
    ...eventsOf({ at, action: pay(7), ending: "approved", says: { run: "r" } }),
    runEvent("worker-stepped", "bot", at, { run: "r", unit: "u", from: "a", to: "b", reason: "" }),
  ];
  await deliver(bus, [verdict, ...ended]);
  const before = await read(bus, "summary", { by: "hour" });

  await bus.reconfigure({ ...CONFIG, settings: { retention: "1d" } });
  await bus.restart();
  const rows = async (table) => (await bus.runtime.db.query(`select from analytics.${table}`)).length;
  await expect.poll(() => Promise.all(["cases", "journal", "run_postings", "units"].map(rows))).toEqual([1, 0, 0, 0]);
  expect(await read(bus, "summary", { by: "hour" })).toEqual(before);

  await deliver(bus, [...ended, ...review]);
  expect(await read(bus, "summary", { since: "2026-03-02T09:00:00Z" })).toMatchObject({
    ...{ proposals: 2, approved: 1, rejected: 1, pending: 0, runs: 1, worker_steps: 1 },
  });
  const { body } = await bus.as("operator:olga").get("/v1/analytics/summary?since=2026-03-02T09:30:00Z");
  expect(body.detail).toMatch(/kept by the hour: set "since" to a whole hour, such as 2026-03-02T09:00:00.000Z/);
});
