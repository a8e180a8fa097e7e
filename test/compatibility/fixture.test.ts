import { readFileSync } from "node:fs";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { openRecord } from "../../platform/bus/records.js";
import { TABLE_BUS_MIGRATIONS, TableLog } from "../../platform/bus/table-log.js";
import { migrationsOf } from "../../platform/bus/tables.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { restoreBackup } from "../../platform/db/restore.js";
import { Keyring } from "../../platform/keys/keyring.js";
import { EVENT_NAMES } from "../../schemas/events/catalogue.js";
import { verifyExport } from "../../services/audit/verify.js";
import { loadServices } from "../../services/main.js";
import { exportedLines, publicKeys } from "../audit/record.js";
import { jumpingClock, startBus } from "../support/bus.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { startWebhookSink } from "./webhook-sink.js";

const read = (name) => readFileSync(new URL(`fixture/${name}`, import.meta.url), "utf8");
const seen = parse(read("seen.yaml"));
const stored = (id) => seen.states.find((state) => state.id === id);

// The tests run in order: those that only look come before those that carry on.
describe.skipIf(!available("postgres"))("the stored data of the fixture", () => {
  let bus, sink, agent, records;

  beforeAll(async () => {
    const DATABASE_URL = await freshDatabaseUrl();
    const db = await openPostgres(DATABASE_URL, { log: pino({ enabled: false }) });
    const migrations = [...(await loadServices()).flatMap(migrationsOf), TABLE_BUS_MIGRATIONS];
    await restoreBackup(db, read("backup.jsonl").split("\n"), migrations);
    ({ records } = await (await TableLog.open(db)).after(0, EVENT_NAMES));
    await db.close();

    const clock = jumpingClock();
    clock.jump(Date.parse(seen.now) - Date.now());
    sink = await startWebhookSink(seen.config);
    const env = { ...sink.env, DATABASE_URL, ESCBUS_SECRET: seen.secret, ESCBUS_PUBLIC_URL: "https://bus.example.com" };
    bus = await startBus({ config: sink.config, mode: "given", env, clock });
    agent = bus.as("agent:bank-1");
  });
  afterAll(async () => {
    await bus.stop();
    sink.stop();
  });

  it("has a proposal in every status, and each reads as it did", async () => {
    expect([...new Set(seen.states.map(({ status }) => status))].sort().join(" ")).toBe(
      "answered approved denied evidence_requested expired narrowed pending permitted rejected withdrawn",
    );
    expect((await agent.get("/v1/proposals")).body.items).toMatchObject(seen.states);
  });

  it("keeps its keys", () => {
    expect(Object.keys(seen.keys).map((source) => bus.key(source))).toEqual(Object.values(seen.keys));
  });

  it("has events that are all still read, but for the two that never were", () => {
    const opened = records.map((record) => ({
      topic: record.topic,
      ...openRecord(new Keyring([seen.secret]), record),
    }));
    expect(opened.flatMap(({ topic, reason }) => (reason ? `${topic} ${reason.split(":")[0]}` : []))).toEqual([
      "action-proposed invalid",
      "reminder-due not the signer's to write",
    ]);
    expect(new Set(opened.flatMap(({ event }) => event?.name ?? [])).size).toBeGreaterThanOrEqual(26);
  });

  it("gives the same figures, with the proposal that was in the outbox added", async () => {
    const { proposals, escalated, pending, escalation_rate, denial_rate, waiting_seconds, amounts, ...same } =
      seen.figures;
    const now = { ...same, proposals: proposals + 1, escalated: escalated + 1, pending: pending + 1 };
    await expect.poll(async () => (await bus.as("auditor:ada").get("/v1/analytics/summary")).body).toMatchObject(now);
    expect(now.proposals).toBe(seen.states.filter(({ id }) => !id.startsWith("escbus:")).length);
  });

  it.for([
    ["permitted-used", "grant_used"],
    ["approved-used", "grant_used"],
    ["approved-revoked", "grant_revoked"],
    ["approved-lapsed", "grant_expired"],
    ["narrowed", "grant_mismatch"],
  ])("refuses the grant of %s with %s", async ([id, code]) => {
    expect((await agent.redeem(stored(id), seen.actions[id])).body.code).toBe(code);
  });

  it.for(["permitted-unused", "approved-unused", "narrowed"])("redeems the grant of %s once", async (id) => {
    const redeem = async () => (await agent.redeem(stored(id), stored(id).decision?.action ?? seen.actions[id])).status;
    expect([await redeem(), await redeem()]).toEqual([200, 409]);
  });

  it.for([
    ["rejected", "recently_rejected"],
    ["pending", "duplicate"],
    ["permitted-unconfirmed", "held_by_escalation"],
    ["permitted-used", "over_limit"],
  ])("remembers %s when it is proposed again: %s", async ([id, code]) => {
    expect((await agent.propose(seen.actions[id])).verdict.reasons.map((reason) => reason.code)).toContain(code);
  });

  it.for([
    ["pending", "dana"],
    ["pending-one-vote", "lee"],
    ["pending-in-outbox", "dana"],
  ])("lets %s be approved by %s, and tells the webhook", async ([id, reviewer]) => {
    expect((await bus.as(`reviewer:${reviewer}`).vote(stored(id), "approve")).status).toBe(200);
    expect((await agent.redeem(await agent.decided({ id }), seen.actions[id])).status).toBe(200);
    const told = () => sink.bodies.filter((body) => body.includes(stored(id).escalation.id)).join();
    await expect.poll(told).toContain('"approved"');
  });

  it("has an audit that verifies, and goes on from its old head", async () => {
    const result = await verifyExport(await exportedLines(bus), await publicKeys(bus), seen.audit_head);
    expect(result).toMatchObject({ ok: true, unsealed_through: 0 });
    expect(result.head).not.toBe(seen.audit_head);
    expect(bus.logs.filter(({ level }) => level >= 50)).toEqual([]);
  });
});
