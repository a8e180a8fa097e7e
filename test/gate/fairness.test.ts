import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { signedRecord } from "../../platform/bus/records.js";
import { batched } from "../../platform/db/batcher.js";
import { DatabaseUnavailable } from "../../platform/db/database.js";
import { isolatingFaults } from "../../platform/db/isolate.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { fairly } from "../../platform/fair-share.js";
import { freshDatabaseUrl } from "../support/servers/index.js";
import { call, useFleet } from "./fleet.js";

const range = (length) => Array.from({ length }, (_, index) => index);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

describe("an agent that floods", () => {
  const { agent, bus, eventsOf } = useFleet();

  it("lets the event loop and another caller in between its slow jobs, which stay in order", async () => {
    const ran = [];
    const flood = range(5).map((index) => fairly("flood", () => ran.push(index) && block(15)));
    await new Promise((resolve) => setImmediate(resolve));
    await Promise.all([...flood, fairly("quiet", () => ran.push("quiet"))]);
    expect(ran.indexOf("quiet")).toBeLessThan(4);
    expect(ran.filter((each) => each !== "quiet")).toEqual(range(5));
  });

  it("gets only its share of a batch", async () => {
    const batches = [];
    const add = batched(
      async (items) => batches.push(items.join("")) && items,
      (caller) => ({ caller, bytes: 128 * 1024 }),
    );
    await Promise.all([..."aaaaab"].map(add));
    expect(batches).toEqual(["aab", "aa", "a"]);
  });

  it("on the bus is judged in order, and after an agent whose record is behind its own", async () => {
    const [flood, quiet] = [agent(), agent()];
    const proposed = ({ name }, id, command) => {
      const event = { specversion: "1.0", id, source: `agent:${name}`, type: "escbus.action-proposed.v1" };
      const data = { id, action: call("Bash", { command }) };
      const value = Buffer.from(JSON.stringify({ ...event, time: new Date().toISOString(), data }));
      return signedRecord(bus().key(event.source), { topic: "action-proposed", key: name, value });
    };
    const costly = range(25).map((index) => proposed(flood, `${index}`, "$(".repeat(8).padEnd(32_000, "a")));
    await bus().runtime.transport.publish([...costly, proposed(quiet, "quiet", "ls")]);
    await eventsOf(flood, "action-evaluated", 25);
    const order = (await bus().runtime.db.query("select id from gate.proposals order by seq")).map(({ id }) => id);
    expect(order.indexOf("quiet")).toBeLessThan(12);
    expect(order.filter((id) => id !== "quiet")).toEqual(range(25).map(String));
    expect(await bus().deadLetters()).toEqual([]);
  });
});

describe("a batch that times out", () => {
  async function run(context, items, work) {
    const db = await openPostgres(await freshDatabaseUrl(context), { log: pino({ enabled: false }) });
    onTestFinished(() => db.close());
    const result = { done: [], faults: [], tries: 0 };
    const attempt = async (batch) => {
      result.tries += 1;
      await db.transaction((tx) => work(tx, batch));
      result.done.push(...batch);
    };
    result.thrown = await isolatingFaults(items, attempt, (item) => result.faults.push(item)).catch((error) => error);
    return result;
  }

  it("while idle is split, and only an item that is too slow alone is given up", async (context) => {
    const result = await run(context, ["a", "b", "slow", "c"], async (tx, batch) => {
      if (batch.length === 1 && batch[0] !== "slow") return;
      await tx.query("set local idle_in_transaction_session_timeout = 20");
      block(150);
      await tx.query("select");
    });
    expect(result).toMatchObject({ done: ["a", "b", "c"], faults: ["slow"], thrown: undefined });
  });

  it.for([
    ["is split", 2, { done: range(8), thrown: undefined }],
    ["is an outage if one item does so too", 0, { done: [], tries: 2, thrown: expect.any(DatabaseUnavailable) }],
  ])("in a statement %s", async ([, most, expected], context) => {
    const result = await run(context, range(8), async (tx, batch) => {
      if (batch.length <= most) return;
      await tx.script("set local statement_timeout = 20");
      await tx.query("select pg_sleep(5)");
    });
    expect(result).toMatchObject({ faults: [], ...expected });
  });
});
