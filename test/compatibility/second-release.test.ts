import { readFileSync } from "node:fs";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { TABLE_BUS_MIGRATIONS } from "../../platform/bus/table-log.js";
import { migrationsOf } from "../../platform/bus/tables.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { restoreBackup } from "../../platform/db/restore.js";
import { verifyExport } from "../../services/audit/verify.js";
import { loadServices } from "../../services/main.js";
import { exportedLines, pay, publicKeys } from "../audit/record.js";
import { jumpingClock, startBus } from "../support/bus.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { readBaseline } from "./baseline.js";
import { breaks } from "./breaks.js";
import { todaysSurface } from "./surface.js";
import { startWebhookSink } from "./webhook-sink.js";

const read = (name) => readFileSync(new URL(`fixture-2/${name}`, import.meta.url), "utf8");
const seen = parse(read("seen.yaml"));

it("keeps all that baseline-2.txt records", async () => {
  expect(breaks(readBaseline("baseline-2.txt"), await todaysSurface())).toEqual([]);
});

describe.skipIf(!available("postgres"))("the stored data of the second fixture", () => {
  let bus, sink;

  beforeAll(async () => {
    const DATABASE_URL = await freshDatabaseUrl();
    const db = await openPostgres(DATABASE_URL, { log: pino({ enabled: false }) });
    const migrations = [...(await loadServices()).flatMap(migrationsOf), TABLE_BUS_MIGRATIONS];
    await restoreBackup(db, read("backup.jsonl").split("\n"), migrations);
    await db.close();
    const clock = jumpingClock();
    clock.jump(Date.parse(seen.now) - Date.now());
    sink = await startWebhookSink(seen.config);
    const env = { ...sink.env, DATABASE_URL, ESCBUS_SECRET: seen.secret, ESCBUS_PUBLIC_URL: "https://bus.example.com" };
    bus = await startBus({ config: sink.config, mode: "given", env, clock });
  });
  afterAll(async () => {
    await bus.stop();
    sink.stop();
  });

  it("reads each proposal as it did", async () => {
    expect((await bus.as("agent:bank-1").get("/v1/proposals")).body.items).toMatchObject(seen.states);
  });

  it.for([
    ["covered", "standing_approval", 400],
    ["watched", "watched", 300],
  ])("redeems the grant of the %s call once", async ([name, code, amount]) => {
    const state = seen.roll_out[name];
    expect(state.verdict.reasons.map((reason) => reason.code)).toContain(code);
    const redeem = async () => (await bus.as(`agent:${state.agent}`).redeem(state, pay("dairy", amount))).status;
    expect([await redeem(), await redeem()]).toEqual([200, 409]);
  });

  it("covers the one call that the standing approval has left", async () => {
    const status = async (amount) => (await bus.as("agent:trusted-1").propose(pay("dairy", amount))).status;
    expect([await status(200), await status(150)]).toEqual(["permitted", "pending"]);
  });

  it("keeps the stop", async () => {
    const { verdict } = await bus.as("agent:trusted-2").propose(pay("dairy", 1));
    expect(verdict.reasons).toMatchObject([{ code: "agent_suspended" }]);
  });

  it("has an audit that verifies from its old head", async () => {
    expect(await verifyExport(await exportedLines(bus), await publicKeys(bus), seen.audit_head)).toMatchObject({
      ok: true,
    });
  });
});
