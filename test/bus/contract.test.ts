import { createHmac, randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { callers } from "../support/callers.js";
import { available } from "../support/servers/index.js";
import { envelope, key, record, startProbe, TABLES } from "./probe.js";

const ann = key("agent:ann");
const REFUSED = "the bus did not take events; they wait in the outbox";
const reminder = (id, review = "r") => ({ name: "reminder-due", id, key: "ann", data: { escalation_id: id, review } });

describe.for(["table", "kafka"])("the %s bus", (bus) => {
  describe.skipIf(bus === "kafka" && !(available("kafka") && available("postgres")))("keeps the contract:", () => {
    const probe = {};
    beforeAll(async () => Object.assign(probe, await startProbe(bus)));
    afterAll(() => probe.stop?.());

    const good = (run, id, more) => record(envelope(run, { id: `${run}-${id}`, ...more }), ann);
    const handled = async (run) => (await probe.handled(run)).map((id) => id.slice(run.length + 1));
    const outbox = async () => (await probe.query("select from router.outbox")).length;
    const sent = async (id) => (await probe.read("reminder-due")).filter(({ value }) => JSON.parse(value).id === id);
    async function reasonsFor({ value }) {
      const letters = (await probe.deadLetters()).filter(({ original }) => original.value.equals(value));
      return letters.map(({ consumer, reason }) => `${consumer}: ${reason.split(":")[0]}`);
    }
    /** A broker takes a moment to apply a setting, so events are written until one is refused. */
    async function beginOutage() {
      const before = probe.logs.length;
      await probe.refuseEvents(true);
      await expect
        .poll(async () => {
          await probe.commit(async (tx) => tx.emit(reminder(randomUUID())));
          return probe.logs.slice(before);
        })
        .toContain(REFUSED);
    }

    it("a committed event is a CloudEvent, signed with its service's key", async () => {
      await probe.commit(async (tx) => tx.emit(reminder("signed", "tab\tline\n\u0000é")));
      await expect.poll(() => sent("signed")).toHaveLength(1);
      const [{ key: recordKey, value, headers }] = await sent("signed");
      const own = key("service:router");
      expect({ recordKey, headers, event: JSON.parse(value) }).toEqual({
        recordKey: "ann",
        headers: {
          "escbus-key-id": own.slice(0, own.lastIndexOf(".")),
          "escbus-signature": createHmac("sha256", own).update(value).digest("hex"),
        },
        event: {
          specversion: "1.0",
          id: "signed",
          source: "service:router",
          type: "escbus.reminder-due.v1",
          time: expect.stringMatching(/^\d{4}-.*Z$/),
          data: { escalation_id: "signed", review: "tab\tline\n\u0000é" },
        },
      });
    });

    it("a deferred event goes out by itself, keeps its place in the order, and is sent at a stop", async () => {
      const emit = (id, deferPublish) =>
        probe.commit(async (tx) => tx.emit({ ...reminder(`calm-${id}`), deferPublish }));
      await emit(1, true);
      await expect.poll(() => sent("calm-1")).toHaveLength(1);
      await emit(2, true);
      await emit(3, false);
      await emit(4, true);
      await probe.restart();
      const ids = (await probe.read("reminder-due")).map(({ value }) => JSON.parse(value).id);
      expect(ids.filter((id) => id.startsWith("calm-"))).toEqual(["calm-1", "calm-2", "calm-3", "calm-4"]);
    });

    it("a transaction that fails sends nothing", async () => {
      const failing = probe.commit(async (tx) => {
        tx.emit(reminder("undone"));
        tx.write("select 1 / 0");
      });
      await expect(failing).rejects.toThrow("division by zero");
      await probe.commit(async (tx) => tx.emit(reminder("done")));
      await expect.poll(() => sent("done")).toHaveLength(1);
      expect(await sent("undone")).toEqual([]);
    });

    it("an event that no topic could take is refused before it is acknowledged", async () => {
      const huge = probe.commit(async (tx) => tx.emit(reminder("huge", "x".repeat(8 * 1024 * 1024))));
      await expect(huge).rejects.toThrow("The reminder-due event huge is too large for its topic");
    });

    it("plain and framed values are both read", async () => {
      const framed = Buffer.concat([Buffer.from([0, 0, 0, 0, 7]), good("forms", "framed").value]);
      await probe.publish(good("forms", "plain"), record(framed, ann));
      await expect.poll(() => handled("forms")).toEqual(["plain", "framed"]);
    });

    const stranger = callers("", "another-secret-0123456789abcdefghij").key("agent:ann");
    const decision = (run, source) => envelope(run, { name: "decision-recorded", source });
    it.for([
      ["no signature", "unsigned", (run) => record(envelope(run))],
      ["another bus's key", "bad signature", (run) => record(envelope(run), stranger)],
      ["a changed value", "bad signature", (run) => ({ ...good(run, "x"), value: good(run, "y").value })],
      ["bytes that are not text", "unreadable", () => record([0xff, 0xfe, 0, 1], ann)],
      ["an empty value", "unreadable", () => record("", ann)],
      ["JSON that is no event", "unreadable", () => record("[1]", ann)],
      ["another topic's type", "unreadable", (run) => record(envelope(run, { name: "unit-finished" }), ann)],
      ["an unknown field", "invalid", (run) => good(run, "x", { data: { run, level: "L1", approved: true } })],
      ["another agent's name", "not the signer's to write", (run) => record(envelope(run), key("agent:bob"))],
      [
        "an agent's own decision",
        "not the signer's to write",
        (run) => record(decision(run, "service:authorization"), ann, "decision-recorded"),
      ],
      [
        "the wrong service's decision",
        "not the signer's to write",
        (run) => record(decision(run, "service:gate"), key("service:gate"), "decision-recorded"),
      ],
    ])("a record with %s becomes a dead letter, and blocks nothing", async ([, reason, make]) => {
      const run = randomUUID();
      const bad = make(run);
      await probe.publish(good(run, "before"), bad, good(run, "after"));
      await expect.poll(() => reasonsFor(bad)).toEqual([`router: ${reason}`]);
      await expect.poll(() => handled(run)).toEqual(["before", "after"]);
    });

    it("a repeat is dropped within a batch, in a later one, and after a restart", async () => {
      const once = good("repeats", "once");
      await probe.publish(once, once);
      await expect.poll(() => handled("repeats")).toEqual(["once"]);
      await probe.publish(good("repeats", "once", { level: "L2" }), good("repeats", "later"));
      await expect.poll(() => handled("repeats")).toEqual(["once", "later"]);
      await probe.restart();
      await probe.publish(once, good("repeats", "last"));
      await expect.poll(() => handled("repeats")).toEqual(["once", "later", "last"]);
    });

    it("the same id from another source is no repeat", async () => {
      const bobs = record(envelope("ids", { id: "ids-same", source: "agent:bob" }), key("agent:bob"));
      await probe.publish(good("ids", "same"), bobs);
      await expect.poll(() => handled("ids")).toEqual(["same", "same"]);
    });

    it.for(["throws", "bad SQL"])("an event whose handling %s fails alone, and can be replayed", async (level) => {
      const bad = good(level, "2", { level });
      await probe.publish(good(level, "1"), bad, good(level, "3"), good(level, "4"));
      await expect.poll(() => reasonsFor(bad)).toEqual(["router: failed"]);
      expect(await handled(level)).toEqual(["1", "3", "4"]);
      await probe.publish(good(level, "2"));
      await expect.poll(() => handled(level)).toEqual(["1", "3", "4", "2"]);
    });

    it("a batch that meets an outage of the database comes again, and is no dead letter", async () => {
      const unlucky = good("outage", "2", { level: "outage" });
      await probe.publish(good("outage", "1"), unlucky);
      await expect.poll(() => handled("outage")).toEqual(["1", "2"]);
      expect(await reasonsFor(unlucky)).toEqual([]);
    });

    it("events wait in the outbox while the bus refuses them, and then go out", async () => {
      await beginOutage();
      await probe.commit(async (tx) => tx.emit(reminder("waited")));
      expect(await sent("waited")).toEqual([]);
      await probe.refuseEvents(false);
      await expect.poll(outbox).toBe(0);
      expect(await sent("waited")).not.toEqual([]);
    });

    it("what a stopped process left in its outbox is sent by the next", async () => {
      await beginOutage();
      await probe.commit(async (tx) => tx.emit(reminder("left")));
      await probe.restart();
      expect(await sent("left")).toEqual([]);
      await probe.refuseEvents(false);
      await expect.poll(outbox).toBe(0);
      expect(await sent("left")).not.toEqual([]);
    });

    it("a later release migrates the data, and the earlier one then refuses it", async () => {
      const later = [TABLES, "alter table router.handled add note text"];
      await probe.publish(good("upgrade", "kept"));
      await expect.poll(() => handled("upgrade")).toEqual(["kept"]);
      await probe.restart(undefined, later);
      await probe.restart(
        () => expect(probe.start()).rejects.toThrow('"router" has format 2, and this escbus knows only up to 1'),
        later,
      );
      expect(await probe.query("select id, note from router.handled where run = 'upgrade'")).toEqual([
        { id: "upgrade-kept", note: null },
      ]);
    });
  });
});
