import kafkajs from "kafkajs";
import { describe, expect, it, vi } from "vitest";
import { available } from "../support/servers/index.js";
import { collect, provisioned, record } from "./support.js";

/** No broker can be made to fail at just these moments, so the test fires the events that kafkajs then would. */
function recordListeners({ onTestFinished }) {
  const built = [];
  const { consumer: build } = kafkajs.Kafka.prototype;
  const spy = vi.spyOn(kafkajs.Kafka.prototype, "consumer").mockImplementation(function (config) {
    const consumer = build.call(this, config);
    if (!config.groupId.endsWith("readers")) return consumer;
    const listeners = {};
    built.push(listeners);
    function on(name, listener) {
      listeners[name] = listener;
      return consumer.on(name, listener);
    }
    return { ...consumer, on };
  });
  onTestFinished(() => spy.mockRestore());
  return built;
}

describe.skipIf(!available("kafka"))("a consumer whose rebalance ends in no join", () => {
  it("is replaced, and can't unassign its successor", async (context) => {
    const { transport } = await provisioned(context);
    const built = recordListeners(context);
    const { texts, subscription } = await collect(transport);
    await expect.poll(() => subscription.ready()).toBe(true);

    built[0]["consumer.rebalancing"]();
    expect(subscription.ready()).toBe(false);
    await expect.poll(() => subscription.ready(), { timeout: 45_000 }).toBe(true);

    built[0]["consumer.rebalancing"]();
    expect(subscription.ready()).toBe(true);
    await transport.publish([record("after")]);
    await expect.poll(() => texts).toEqual(["after"]);
  });
});
