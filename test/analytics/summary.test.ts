import { describe, expect, it } from "vitest";
import { catchUpByAgent } from "../../services/analytics/catch-up.js";
import { deliver, read, sharedBus } from "./delivery.js";
import { call, eventsOf, pay, runEvent } from "./history.js";

const at = (time) => Date.parse(`2026-03-02T${time}Z`);
const claim = (status, claimed_status) => ({ claim_id: "c", statement: "", status, claimed_status, sources: [] });
const model = (name, confidence) => ({ model: { name, prompt_version: "v1" }, confidence });
const overrun = { trigger: "resource_overrun", resolution: "Cut the scope." };
const step = (from, to) => ({ run: "ladder", unit: "parse", from, to, reason: "stalled" });

const HISTORY = [
  ...[
    { at: at("09:00:00.250"), action: call("look"), says: { run: "ladder" }, outcome: "succeeded" },
    { at: at("09:00:00.750"), action: call("look"), says: { signals: [overrun] }, spot: "unmarked" },
    { at: at("09:10:00"), action: call("look"), says: model("small", 0.9), spot: "right", outcome: "settled" },
    { at: at("09:20:00"), action: call("ask_cloud"), says: model("small", 0.95), spot: "wrong", outcome: "unknown" },
    { at: at("09:30:00"), action: call("wipe") },
    { at: at("09:40:00"), action: pay("1"), denial: "recently_rejected" },
    { at: at("10:00:00"), action: pay("0.1"), ending: "rejected", afterMs: 30_000, says: model("large", 0.3) },
    { at: at("10:01:00"), action: pay("0.2"), ending: "rejected", afterMs: 90_000, by: "lee", route: "large" },
    {
      at: at("10:02:00"),
      action: pay(500, "acme", "USD"),
      ending: "narrowed",
      narrowedTo: "99.99",
      afterMs: 1_234_000,
    },
    { at: at("10:03:00"), action: pay(7), ending: "approved", afterMs: 2000, agent: "asker", says: { run: "asks" } },
    { at: at("10:04:00"), action: pay(8), ending: "expired", afterMs: 3_600_000 },
    {
      at: at("10:05:00"),
      action: call("shell"),
      claims: [claim("NOT_VERIFIED", "SUPPORTED"), claim("SUPPORTED", "SUPPORTED")],
    },
  ].flatMap(eventsOf),
  runEvent("run-started", "bot", at("08:59:00"), { run: "ladder", level: "L1" }),
  runEvent("worker-stepped", "bot", at("09:01:00"), step("local", "larger")),
  runEvent("unit-finished", "bot", at("09:02:00"), {
    run: "ladder",
    unit: "parse",
    worker: "larger",
    routing_tier: "local",
  }),
  runEvent("worker-stepped", "bot", at("09:03:00"), { ...step("local", "larger"), unit: "draft" }),
];

describe.each(["the default database", "pglite"])("on %s, with each ending before its verdict", (database) => {
  const summary = (query) => read(bus, "summary", query);
  const grouped = async (by, figure, more) =>
    (await summary({ by, ...more })).items.map((item) => [item.key, item[figure]]);

  const bus = sharedBus({ mode: database === "pglite" ? database : undefined }, async () => {
    const isStart = ({ name }) => name === "run-started";
    const isVerdict = ({ name }) => name === "action-evaluated";
    await deliver(bus, HISTORY.filter((event) => !isVerdict(event) && !isStart(event)).reverse());
    await deliver(bus, HISTORY.filter(isVerdict));
    await deliver(bus, HISTORY);
  });

  it("gives every figure exactly", async () => {
    expect(await summary()).toEqual({
      ...{ since: null, until: null, proposals: 12, permitted: 4, denied: 2, escalated: 6 },
      standing: { covered: 0, saved_rate: 0 },
      watched: { calls: 0, permitted: 0, escalated: 0, denied: 0 },
      ...{ escalation_rate: 0.5, denial_rate: 2 / 12, approved_unchanged_rate: 0.25 },
      ...{ pending: 1, approved: 1, narrowed: 1, rejected: 2, expired: 1 },
      ...{ evidence_requested: 0, answered: 0, withdrawn: 0 },
      ...{ runs: 2, runs_escalated: 1, worker_steps: 2, cloud_requests: 1 },
      decision_seconds: { median: 30, p95: 1200 },
      waiting_seconds: 30 + 90 + 1234 + 2 + 3600,
      amounts: [
        { currency: "EUR", escalated: "15.3", stopped: "0.3", narrowed: "0" },
        { currency: "USD", escalated: "500", stopped: "0", narrowed: "400.01" },
      ],
      ...{ claims: 2, claims_corrected: 1, signals_resolved: 1, repeats_denied: 1, repeats_escalated: 0 },
      ...{ confirmations: 2, outcomes_unknown: 2, outcomes_unresolved: 1 },
      spot_checks: {
        ...{ requested: 3, marked: 2, wrong: 1, error_rate: 0.5 },
        interval: { low: expect.closeTo(0.09453, 5), high: expect.closeTo(0.90547, 5) },
      },
    });
    expect(await bus.deadLetters()).toEqual([]);
  });

  it.each([
    ["agent", "proposals", { bot: 11, asker: 1 }],
    ["tool", "escalated", { pay: 5, look: 0, ask_cloud: 0, shell: 1, wipe: 0 }],
    ["tool", "worker_steps", { pay: null, look: null, ask_cloud: null, shell: null, wipe: null }],
    ["clause", "proposals", { payments: 6, reads: 4, "(default)": 1, "no-wiping": 1 }],
    ["trigger", "escalated", { clause_matched: 5, no_clause_matched: 1, resource_overrun: 0 }],
    ["trigger", "signals_resolved", { clause_matched: 0, no_clause_matched: 0, resource_overrun: 1 }],
    ["route", "rejected", { finance: 1, large: 1 }],
    ["model", "proposals", { null: 9, small: 2, large: 1 }],
    ["level", "proposals", { null: 11, L1: 1 }],
    ["level", "worker_steps", { null: 0, L1: 2 }],
    ["day", "proposals", { "2026-03-02T00:00:00.000Z": 12 }],
    ["hour", "runs", { "2026-03-02T08:00:00.000Z": 1, "2026-03-02T09:00:00.000Z": 0, "2026-03-02T10:00:00.000Z": 1 }],
  ])("groups by %s: %s", async (by, figure, expected) => {
    expect((await grouped(by, figure)).map(([key, value]) => [String(key), value])).toEqual(Object.entries(expected));
  });

  it("keeps to one key of a facet, and pages a grouping", async () => {
    expect(await summary({ tool: "pay" })).toMatchObject({ proposals: 6, denied: 1, rejected: 2, runs: null });
    expect((await grouped("hour", "proposals", { tool: "pay" })).map(([, count]) => count)).toEqual([1, 5]);
    const first = await summary({ by: "tool", limit: 3 });
    const second = await summary({ by: "tool", limit: 3, after: first.next });
    expect([second.items.map(({ key }) => key), second.next]).toEqual([["shell", "wipe"], null]);
  });

  it("groups one agent's figures by clause, tool and trigger, also within a minute", async () => {
    expect(await grouped("clause", "approved", { agent: "asker" })).toEqual([["payments", 1]]);
    expect(await grouped("trigger", "escalated", { agent: "bot" })).toEqual([
      ["clause_matched", 4],
      ["no_clause_matched", 1],
      ["resource_overrun", 0],
    ]);
    const since = "2026-03-02T09:00:00.500Z";
    expect(await grouped("tool", "proposals", { agent: "bot", since, until: "2026-03-02T09:15:00Z" })).toEqual([
      ["look", 2],
    ]);
    expect(await summary({ agent: "bo", by: "tool" })).toMatchObject({ items: [], ungrouped: 0 });
  });

  it("adds those groups from the journal of an older release, and says how many it lacks until then", async () => {
    const { db } = bus.runtime;
    const query = { agent: "bot", by: "clause" };
    const whole = await summary(query);
    await db.query("delete from analytics.rollups where starts_with(dimension, 'agent_')");
    expect(await summary(query)).toMatchObject({ items: [], ungrouped: 11 });
    await db.query("update analytics.journal set by_agent = false");
    await Promise.all([db.transaction(catchUpByAgent), db.transaction(catchUpByAgent)]);
    expect(await summary(query)).toEqual(whole);
  });

  it("takes bounds to the millisecond, the first inclusive and the second exclusive", async () => {
    const permitted = async (since, until) =>
      (await summary({ since: `2026-03-02T${since}`, until: `2026-03-02T${until}` })).permitted;
    expect(await permitted("09:00:00.250Z", "09:00:00.750Z")).toBe(1);
    expect(await permitted("09:00:00.251Z", "09:00:00.750Z")).toBe(0);
    expect(await permitted("10:00:00.251+01:00", "09:20:00.001Z")).toBe(3);
  });

  it("shows an empty period with no rates", async () => {
    expect(await summary({ since: "2026-03-03", until: "2026-03-04", by: "agent" })).toMatchObject({
      ...{ since: "2026-03-03T00:00:00.000Z", until: "2026-03-04T00:00:00.000Z", items: [], next: null },
      ...{ proposals: 0, escalation_rate: null, denial_rate: null, approved_unchanged_rate: null, amounts: [] },
      decision_seconds: { median: null, p95: null },
      spot_checks: { error_rate: null, interval: null },
    });
  });

  it("shows a run's winning worker and steps, and escalated only if a person was asked", async () => {
    expect(await read(bus, "runs/bot/ladder")).toEqual({
      ...{ agent: "bot", run: "ladder", level: "L1", escalated: false },
      units: [
        { unit: "parse", worker: "larger", routing_tier: "local", steps: 1 },
        { unit: "draft", worker: null, routing_tier: null, steps: 1 },
      ],
    });
    expect(await read(bus, "runs/asker/asks")).toMatchObject({ level: null, escalated: true, units: [] });
    expect((await bus.as("auditor:ada").get("/v1/analytics/runs/asker/ladder")).status).toBe(404);
  });

  it.each([
    ["since=yesterday", /since.*RFC 3339/],
    ["since=2026-03-03&until=2026-03-02", /swap them/],
    ["by=colour", /by/],
    ["agent=bot&tool=pay", /one filter at a time: choose agent or tool/],
    ["tool=pay&by=clause", /"by" can be hour or day/],
    ["agent=bot&by=model", /"by" can be hour or day/],
    ["agent=%00", /agent.*control/],
  ])("refuses ?%s", async (query, detail) => {
    const { body } = await bus.as("operator:olga").get(`/v1/analytics/summary?${query}`);
    expect(body).toMatchObject({ code: "invalid_request", detail: expect.stringMatching(detail) });
  });

  it("answers operators and auditors only", async () => {
    const readers = ["operator:olga", "auditor:ada", "agent:bot", "reviewer:dana"];
    const answers = await Promise.all(readers.map((reader) => bus.as(reader).get("/v1/analytics/summary")));
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 403, 403]);
  });
});
