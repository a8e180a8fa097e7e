import { spawn } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import { startBus } from "../support/bus.js";
import { ROOT } from "../support/cli.js";
import { available } from "../support/servers/index.js";
import { configFor, payment, reportsOn } from "./fixtures.js";

it.skipIf(!available("kafka") || !available("postgres"))(
  "lets the example notifier hear of an escalation and decide it, but not for someone off its list",
  async () => {
    const routes = [{ id: "all", tiers: [{ reviewers: ["dana", "sam"], wait: "1h", notify: ["terminal"] }] }];
    const config = configFor({ dana: {}, sam: {} }, { routes, notifiers: { terminal: { reviewers: ["dana"] } } });
    const bus = await startBus({ config, mode: "kafka", services: ["gate", "router", "authorization"] });
    onTestFinished(() => bus.stop());
    const { KAFKA_BROKERS, KAFKA_TOPIC_PREFIX } = bus.env;
    const env = { KAFKA_BROKERS, KAFKA_TOPIC_PREFIX, ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("notifier:terminal") };
    const args = ["--import", "tsx", "examples/notifier/terminal-notifier.ts", "dana"];
    const example = spawn(process.execPath, args, { cwd: ROOT, env });
    onTestFinished(() => void example.kill());
    let output = "";
    for (const stream of [example.stdout, example.stderr]) stream.on("data", (text) => (output += text));

    const agent = bus.as("agent:bank-1");
    const state = await agent.propose(payment());
    const { id } = state.escalation;
    await expect.poll(() => output).toContain(`${id} for dana: bank-1 wants ${JSON.stringify(payment())}`);

    example.stdin.write(`approve ${id} sam\n`);
    await expect.poll(() => output).toContain(`${id} refused the vote`);
    example.stdin.write(`approve ${id} dana\n`);
    expect((await agent.decided(state)).decision.by).toEqual(["dana"]);
    await expect.poll(() => output).toContain(`${id} approved`);
    expect(await reportsOn(bus, "notification-sent", { id })).toEqual([
      { escalation_id: id, reviewer: "dana", channel: "terminal" },
    ]);
    expect(await bus.deadLetters()).toEqual([]);
  },
);
