import { describe, expect, it, onTestFinished } from "vitest";
import { hashOf } from "../../services/audit/chain.js";
import { verifyExport } from "../../services/audit/verify.js";
import { clusterEnv, startBus, TEST_SECRET } from "../support/bus.js";
import { available } from "../support/servers/index.js";
import { CONFIG, evaluated, eventRows, exportedLines, mandateLoaded, pay, publicKeys, recorded } from "./record.js";

const DAY_MS = 86_400_000;
const NEW_SECRET = "the-next-secret-0123456789abcdef";

async function auditBus(options = {}) {
  const bus = await startBus({ config: CONFIG, services: ["audit"], ...options });
  onTestFinished(() => bus.stop());
  return bus;
}

const verified = async (bus) => verifyExport(await exportedLines(bus), await publicKeys(bus));
const ids = async (bus) => (await eventRows(bus)).map(({ event }) => event?.id ?? null);

describe("the chain", () => {
  it("verifies while it is empty", async () => {
    expect(await verified(await auditBus())).toMatchObject({ ok: true, events: 0, unsealed_through: 0 });
  });

  it("holds each event once across repeats and a restart, and never an agent's unmasked proposal", async () => {
    const bus = await auditBus();
    await bus.publish("agent:bank-1", { name: "action-proposed", data: { id: "a", action: pay("GB29", 5) } });
    await bus.publish("service:gate", evaluated("a"), evaluated("a"), evaluated("b"));
    await recorded(bus, 2);
    await bus.restart();
    await bus.publish("service:gate", evaluated("b"), evaluated("c"));
    await expect.poll(() => ids(bus)).toEqual(["a", "b", "c"]);
    expect(await verified(bus)).toMatchObject({ ok: true, events: 3, unsealed_through: 0 });
  });

  it("exports events that are larger than a page", async () => {
    const bus = await auditBus();
    const large = (id) => evaluated(id, "GB29", { action: pay("x".repeat(3_000_000), 1) });
    await bus.publish("service:gate", large("a"), large("b"), large("c"), evaluated("d"));
    await recorded(bus, 4);
    expect(await verified(bus)).toMatchObject({ ok: true, events: 4 });
    expect((await exportedLines(bus, "/v1/audit/export/proposals")).map((line) => JSON.parse(line).id)).toEqual([
      ..."abcd",
    ]);
  });

  it.skipIf(!available("kafka"))("is one across two replicas on Kafka", async () => {
    const env = await clusterEnv();
    const replicas = await Promise.all([auditBus({ mode: "given", env }), auditBus({ mode: "given", env })]);
    const handled = async (bus) => {
      const { body } = await bus.as("operator:olga").get("/metrics");
      return /^escbus_records_total\{service="audit"\} [1-9]/m.test(body);
    };
    let sent = 0;
    await expect
      .poll(
        async () => {
          const events = Array.from({ length: 20 }, () => evaluated(`p${sent++}`));
          // Each record's key is its source, so these spread over both partitions, and all are sent twice.
          for (const source of ["a", "b", "c", "d"].map((name) => `agent:${name}`)) {
            const runs = events.map(({ id }) => ({ name: "run-started", id, data: { run: id, level: "L1" } }));
            await Promise.all(replicas.map((bus) => bus.publish(source, ...runs)));
          }
          return Promise.all(replicas.map(handled));
        },
        { interval: 200, timeout: 40_000 },
      )
      .toEqual([true, true]);
    await recorded(replicas[0], sent * 4);
    expect(await verified(replicas[1])).toMatchObject({ ok: true, events: sent * 4, unsealed_through: 0 });
  });
});

describe("audit_retention", () => {
  it("drops old bodies but not mandates, and leaves the chain verifiable", async () => {
    const bus = await auditBus({ config: { ...CONFIG, settings: { audit_retention: "30d" } } });
    await bus.publish("service:gate", mandateLoaded("m"), evaluated("old", "OLD-PAYEE"));
    await recorded(bus, 2);
    const before = await verified(bus);
    bus.clock.jump(20 * DAY_MS);
    await bus.publish("service:gate", evaluated("new"));
    await recorded(bus, 3);
    bus.clock.jump(11 * DAY_MS);
    await expect.poll(() => ids(bus)).toEqual(["m", null, "new"]);

    const [lines, keys] = [await exportedLines(bus), await publicKeys(bus)];
    expect(await verifyExport(lines, keys, before.head)).toMatchObject({ ok: true, events: 3, dropped: 1 });
    const auditor = bus.as("auditor:ada");
    expect((await auditor.get("/v1/audit/proposals/bank-1/old")).body).toEqual({ items: [], omitted: 1 });
    expect(await bus.runtime.db.query("select seq from audit.terms")).toEqual([{ seq: 3 }]);
    expect((await exportedLines(bus, "/v1/audit/export/proposals")).map((line) => JSON.parse(line).id)).toEqual([
      "new",
    ]);

    const blank =
      "update audit.events set digest = encode(sha256(convert_to(body, 'UTF8')), 'hex'), body = null where seq = $1";
    await bus.runtime.db.query(blank, [3]);
    expect((await verified(bus)).reason).toBe("event 3 was blanked, and not by the bus's retention");
    await bus.runtime.db.query(blank, [1]);
    expect((await verified(bus)).reason).toBe("event 1 was blanked: retention never drops a mandate-loaded");
  });
});

describe("a rotated secret", () => {
  it("leaves a fresh export good with today's keys, and an old one good with the saved keys", async () => {
    const bus = await auditBus();
    await bus.publish("service:gate", evaluated("a"));
    await recorded(bus, 1);
    const [oldLines, oldKeys] = [await exportedLines(bus), await publicKeys(bus)];

    await bus.restart(() =>
      Object.assign(bus.env, { ESCBUS_SECRET: NEW_SECRET, ESCBUS_ACCEPTED_SECRETS: TEST_SECRET }),
    );
    expect((await verifyExport(oldLines, await publicKeys(bus))).ok).toBe(true);
    await bus.restart(() => Object.assign(bus.env, { ESCBUS_ACCEPTED_SECRETS: "" }));

    expect(await verified(bus)).toMatchObject({ ok: true, events: 1, unsealed_through: 0 });
    expect((await verifyExport(oldLines, oldKeys)).ok).toBe(true);
    expect((await verifyExport(oldLines, await publicKeys(bus))).reason).toMatch(/^none of these keys signed/);
  });

  it("with no overlap keeps recording, and says which events it took on trust", async () => {
    const bus = await auditBus();
    await bus.publish("service:gate", evaluated("a"));
    await recorded(bus, 1);
    await bus.restart(() => Object.assign(bus.env, { ESCBUS_SECRET: NEW_SECRET }));
    await bus.restart(() => Object.assign(bus.env, { ESCBUS_ACCEPTED_SECRETS: TEST_SECRET }));
    await bus.publish("service:gate", evaluated("b"));
    await recorded(bus, 2);
    expect(await verified(bus)).toMatchObject({ ok: true, events: 2, unsealed_through: 1 });
  });
});

describe("a table that was changed without the secret", () => {
  it("shows in every later export", async () => {
    const bus = await auditBus();
    const { db } = bus.runtime;
    await bus.publish("service:gate", evaluated("a"));
    await recorded(bus, 1);
    const [{ at, name, event }] = await eventRows(bus);
    const body = JSON.stringify(event).replace('"amount":5', '"amount":6');
    await db.query("update audit.events set body = $1", [body]);
    expect((await verified(bus)).reason).toBe("event 1 does not match its hash: it was edited");

    const hash = hashOf("0".repeat(64), { seq: 1, at, name, body });
    await db.query("update audit.events set hash = $1", [hash]);
    await db.query("update audit.head set head = $1", [
      JSON.stringify({ seq: 1, hash, dropped_through: 0, unsealed_through: 0 }),
    ]);
    expect((await verified(bus)).reason).toMatch(/^the bus signed another chain/);

    await db.query("update audit.head set seal = ''");
    expect(await verified(bus)).toMatchObject({ ok: true, unsealed_through: 1 });
  });
});
