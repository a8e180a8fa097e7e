import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { DatabaseUnavailable } from "../../platform/db/database.js";
import { available } from "../support/servers/index.js";
import { startProbe } from "./probe.js";

const REFUSED = "the bus did not take events; they wait in the outbox";
const TIER = { reviewers: ["dana"], ends_at: "2026-01-01T00:00:00.000Z" };

/** It awaits the probe's events. They are idempotent, so only the shortcut itself can drop the bus's copy. */
function reader() {
  const failedOnce = new Set();
  return {
    name: "notifier",
    migrations: ["create table notifier.handled (id text)"],
    reads: ["reminder-due"],
    start(context) {
      context.consume({
        awaited: ["reminder-due"],
        idempotent: ["reminder-due"],
        async handle(tx, events) {
          for (const { id, data } of events) {
            tx.write("insert into notifier.handled values ($1)", [id]);
            if (data.review === "throws") throw new TypeError("a bug");
            if (data.review === "outage" && !failedOnce.has(id)) {
              failedOnce.add(id);
              throw new DatabaseUnavailable("an outage");
            }
          }
        },
      });
    },
  };
}

describe.for(["table", "kafka"])("beside the %s bus", (bus) => {
  const missing = bus === "kafka" && !(available("kafka") && available("postgres"));
  describe.skipIf(missing)("an event that a service of the same process awaits", () => {
    const probe = {};
    const event = (id, review = "r") => ({
      name: "reminder-due",
      id,
      key: "ann",
      data: { escalation_id: id, review, tier: TIER },
    });
    const emit = (...events) => probe.commit(async (tx) => tx.emit(...events));
    const times = async (id) => (await probe.query("select from notifier.handled where id = $1", [id])).length;
    const onBus = async (id) => (await probe.read("reminder-due")).some(({ value }) => JSON.parse(value).id === id);
    /** A deferred event takes no shortcut, so once it is handled the bus has brought each one before it. */
    async function busCatchesUp(id) {
      await emit({ ...event(id), deferPublish: true });
      await vi.waitUntil(() => times(id), 20_000);
    }
    beforeAll(async () => {
      Object.assign(probe, await startProbe(bus, [reader()]));
      await busCatchesUp("first");
    });
    afterAll(() => probe.stop?.());

    it("is handled once, and is on the bus too", async () => {
      await emit(event("once"));
      await busCatchesUp("after-once");
      expect([await times("once"), await onBus("once")]).toEqual([1, true]);
    });

    it("is not handled if its transaction fails", async () => {
      const failing = probe.commit(async (tx) => {
        tx.emit(event("undone"));
        tx.write("select 1 / 0");
      });
      await expect(failing).rejects.toThrow("division by zero");
      await busCatchesUp("after-undone");
      expect(await times("undone")).toBe(0);
    });

    it("comes by the bus if the shortcut meets an outage of the database", async () => {
      await emit(event("unlucky", "outage"));
      await busCatchesUp("after-unlucky");
      expect(await times("unlucky")).toBe(1);
    });

    it("is one dead letter if it can't be handled, and its neighbour is handled", async () => {
      await emit(event("bad", "throws"), event("neighbour"));
      await busCatchesUp("after-bad");
      await expect.poll(() => probe.deadLetters()).toHaveLength(1);
      const [{ original, consumer }] = await probe.deadLetters();
      expect([consumer, JSON.parse(original.value).id, await times("bad")]).toEqual(["notifier", "bad", 0]);
      expect(await times("neighbour")).toBeGreaterThan(0);
    });

    // A broker takes a moment to apply a refusal, so only the table can say which event met it first.
    it.runIf(bus === "table")("doesn't wait for the bus, until the bus is known to be down", async () => {
      await probe.refuseEvents(true);
      await emit(event("early"));
      await expect.poll(() => times("early")).toBe(1);
      await expect.poll(() => probe.logs).toContain(REFUSED);
      await emit(event("late"));
      await probe.restart();
      expect([await onBus("early"), await times("late")]).toEqual([false, 0]);
      await probe.refuseEvents(false);
      await expect.poll(() => times("late")).toBeGreaterThan(0);
      expect(await onBus("early")).toBe(true);
    });
  });
});
