import { describe, expect, it, onTestFinished } from "vitest";
import { CONFIG, PATIENCE, pay } from "../audit/record.js";
import { clusterEnv, startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";

const SMALL = pay("dairy", 5);

async function run(services, env) {
  const bus = await startBus({ config: CONFIG, mode: "given", services, env });
  onTestFinished(() => bus.stop());
  return bus;
}

const stop = async (bus, agents) =>
  (await bus.as("operator:ops").post("/v1/stops", { agents, reason: "Looping" })).body;
const statusOf = async (bus, agent) => (await bus.as(`agent:${agent}`).propose(SMALL)).status;

async function restored(env, input, ...flags) {
  const target = { ...env, DATABASE_URL: await freshDatabaseUrl() };
  const { code, stderr } = await escbus(["restore", "-", ...flags], { env: target, input });
  expect(code, stderr).toBe(0);
  return { target, stderr };
}

describe.skipIf(!available("postgres"))("a stop", { timeout: 120_000 }, () => {
  it("is in the backup, and a restore says that later ones are lost unless it stops all", async () => {
    const bus = await run(["authorization"], { DATABASE_URL: await freshDatabaseUrl() });
    await stop(bus, "bank-1");
    const { stdout: backup } = await escbus(["backup", "-"], { env: bus.env });
    const plain = await restored(bus.env, backup);
    expect(plain.stderr).toMatch(
      /stopped until `escbus resume`: bank-1\.\nA stop that was set since the backup is lost/,
    );
    const careful = await restored(bus.env, backup, "--stopped");
    expect(careful.stderr).not.toContain("is lost");
    expect(await statusOf(await run(["gate"], careful.target), "bank-2")).toBe("denied");
  });

  it.skipIf(!available("kafka"))("holds at once in other processes and over Kafka, and after a restore", async () => {
    const env = await clusterEnv();
    const gate = await run(["gate"], env);
    const authorization = await run(["authorization"], env);
    const first = await stop(authorization, "bank-1");
    const { stdout: backup } = await escbus(["backup", "-"], { env });

    await stop(authorization, "bank-2");
    expect(await statusOf(gate, "bank-2")).toBe("denied");
    await gate.publish("agent:bank-2", { name: "action-proposed", data: { id: "k", action: SMALL } });
    const overKafka = async () => (await gate.as("agent:bank-2").get("/v1/proposals/k")).body.verdict?.reasons[0].code;
    await expect.poll(overKafka, PATIENCE).toBe("agent_suspended");

    await authorization.as("operator:ops").post(`/v1/stops/${first.id}/lift`);
    await Promise.all([gate.runtime.stop(), authorization.runtime.stop()]);
    expect((await restored(env, backup)).stderr).toContain("stopped until `escbus resume`: bank-2.\n");
  });
});
