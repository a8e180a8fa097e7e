import { describe, expect, it, onTestFinished } from "vitest";
import { CONFIG, eventRows } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available } from "../support/servers/index.js";

const STEP = { run: "r", unit: "u", from: "local", to: "large", reason: "private words" };
const parsed = ({ stdout }) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Two services bury one record, because its key was revoked by mistake. The mistake is then mended. */
async function busWithDeadLetter(mode) {
  const bus = await startBus({ config: CONFIG, services: ["analytics", "audit"], mode });
  onTestFinished(() => bus.stop());
  const keyId = bus.key("agent:bank-1").replace(/\.\w+$/, "");
  await bus.reconfigure({ ...CONFIG, revoked_keys: [keyId] });
  await bus.publish("agent:bank-1", { name: "worker-stepped", id: "step", data: STEP });
  await expect.poll(async () => (await bus.deadLetters()).length).toBe(2);
  await bus.reconfigure(CONFIG);
  const run = (...args) => escbus(["dead-letters", ...args, "--data", bus.dataFolder], { env: bus.env });
  return { bus, keyId, run };
}

const steps = async (bus) =>
  (await eventRows(bus)).filter(({ name }) => name === "worker-stepped").map(({ event }) => event.data);

describe("escbus dead-letters", () => {
  it("without Kafka, asks for the bus to be stopped, and then lists and replays", async () => {
    const { bus, keyId, run } = await busWithDeadLetter();
    const busy = await run("list");
    expect([busy.code, busy.stderr]).toEqual([
      1,
      expect.stringMatching(/^A bus is running on .*: stop it first[^\n]*\n$/),
    ]);

    await bus.restart(async () => {
      const listed = parsed(await run("list", "--json"));
      expect(listed).toEqual([
        {
          id: expect.stringMatching(/^worker-stepped:0:\d+$/),
          at: expect.any(String),
          key_id: keyId,
          bytes: expect.any(Number),
          consumers: ["analytics", "audit"],
          reasons: [expect.stringMatching(/^bad signature/)],
        },
      ]);
      expect((await run("list")).stdout).not.toContain("private words");
      expect((await run("list", "--values")).stdout).toContain("private words");
      expect((await run("replay")).code).toBe(2);
      expect(await run("replay", listed[0].id, "worker-stepped:0:999")).toMatchObject({ code: 1, stdout: "" });
      expect(await run("replay", listed[0].id)).toMatchObject({ code: 0, stdout: `${listed[0].id}\n` });
    });
    await expect.poll(() => steps(bus)).toEqual([STEP]);
  });

  it.skipIf(!available("kafka"))("on Kafka, replays beside the running bus, and signs nothing itself", async () => {
    const { bus, run } = await busWithDeadLetter("kafka");
    const data = { ...STEP, reason: "never signed" };
    const unsigned = { specversion: "1.0", id: "x", source: "agent:bank-1", type: "escbus.worker-stepped.v1", data };
    const value = Buffer.from(JSON.stringify({ ...unsigned, time: "2026-01-01T00:00:00Z" }));
    await bus.runtime.transport.publish([{ topic: "worker-stepped", key: null, value, headers: {} }]);
    await expect.poll(async () => (await bus.deadLetters()).length).toBe(4);

    expect(parsed(await run("replay", "--all", "--json"))).toHaveLength(2);
    await expect.poll(async () => (await bus.deadLetters()).length).toBe(6);
    await expect.poll(() => steps(bus)).toEqual([STEP]);
  });

  it("makes no store where there is none", async () => {
    expect(await escbus(["dead-letters", "list", "--data", "no-such-folder"])).toEqual({
      code: 1,
      stdout: "",
      stderr: "no-such-folder holds no data: name the bus's folder with --data, or set DATABASE_URL.\n",
    });
  });
});
