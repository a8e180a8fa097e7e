import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { provisionKafka } from "../../platform/bus/kafka/provision.js";
import { kafkaSettings } from "../../platform/bus/kafka/settings.js";
import { topics } from "../../platform/bus/topics.js";
import { CONFIG, pay } from "../audit/record.js";
import { clusterEnv, startBus } from "../support/bus.js";
import { available, freshDatabaseUrl, startKafka } from "../support/servers/index.js";
import { startRelay } from "../support/servers/relay.js";
import { metricsOf } from "./metrics.js";

const POLLING = { timeout: 60_000, interval: 200 };

async function run(services, env) {
  const bus = await startBus({ config: CONFIG, mode: "given", services, env });
  onTestFinished(() => bus.stop());
  return bus;
}

async function readiness({ url }) {
  const response = await fetch(`${url}/readyz`);
  const { status, detail } = await response.json();
  return `${response.status} ${detail ?? status}`;
}

describe.skipIf(!available("kafka") || !available("postgres"))("an outage", { timeout: 180_000 }, () => {
  it("of Kafka leaves the front doors degraded, and what they acknowledge waits in the outbox", async () => {
    const kafka = await startKafka();
    onTestFinished(() => kafka.stop());
    const env = { KAFKA_BROKERS: kafka.brokers, KAFKA_PARTITIONS: "1", DATABASE_URL: await freshDatabaseUrl() };
    await provisionKafka(kafkaSettings(env), { topics: topics(), log: pino({ enabled: false }) });
    const [doors, router] = [await run(["gate", "authorization"], env), await run(["router"], env)];
    const agent = doors.as("agent:bank-1");
    const depth = async () => (await metricsOf(doors))['escbus_outbox_depth{service="gate"}'];

    await kafka.nodes[0].kill();
    await expect.poll(() => readiness(doors), POLLING).toBe("200 degraded");
    await expect.poll(() => readiness(router), POLLING).toBe("503 Not reading the bus: router.");
    const [permitted, pending] = [await agent.propose(pay("a", 5)), await agent.propose(pay("b", 500))];
    expect((await agent.redeem(permitted, pay("a", 5))).status).toBe(200);
    await expect.poll(depth, POLLING).toBeGreaterThanOrEqual(5);

    const { body: stop } = await doors.as("operator:ops").post("/v1/stops", { agents: "bank-2", reason: "Looping" });
    const denied = await doors.as("agent:bank-2").propose(pay("a", 5));
    expect(denied.verdict.reasons).toEqual([{ code: "agent_suspended", message: expect.stringContaining(stop.id) }]);

    await kafka.nodes[0].restart();
    await expect.poll(async () => (await doors.as("reviewer:dana").vote(pending, "approve")).status, POLLING).toBe(200);
    expect((await agent.decided(pending)).status).toBe("approved");
    await expect.poll(depth, POLLING).toBe(0);
    await expect.poll(() => Promise.all([doors, router].map(readiness)), POLLING).toEqual(["200 ready", "200 ready"]);
    const evaluated = new Set((await doors.events("action-evaluated")).map(({ data }) => data.proposal.id));
    expect(evaluated).toEqual(new Set([permitted.id, pending.id, denied.id]));
  });

  it("of PostgreSQL makes a process unready but alive, and its callers are told to try again", async () => {
    const env = await clusterEnv();
    const relay = await startRelay(env.DATABASE_URL);
    const gate = await run(["gate"], { ...env, DATABASE_URL: relay.url });
    relay.stop();
    expect(await readiness(gate)).toBe("503 The database did not answer. Send the same request again.");
    expect((await fetch(`${gate.url}/healthz`)).status).toBe(200);
    const { status, headers } = await gate.as("agent:bank-1").post("/v1/proposals", { id: "1", action: pay("a", 5) });
    expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
    expect((await metricsOf(gate))['escbus_http_refusals_total{code="unavailable"}']).toBeGreaterThanOrEqual(2);
  });
});
