import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Link } from "../../platform/bus/kafka/link.js";
import { available, freePort } from "../support/servers/index.js";
import { collect, open, provisioned, record } from "./support.js";

afterEach(() => vi.restoreAllMocks());

describe.skipIf(!available("kafka"))("connections to Kafka", () => {
  it("set no short timers while idle", async (context) => {
    const { transport } = await provisioned(context);
    const intervals = vi.spyOn(globalThis, "setInterval");
    const { texts } = await collect(transport);
    await transport.publish([record("one")]);
    await expect.poll(() => texts).toEqual(["one"]);
    const timeouts = vi.spyOn(globalThis, "setTimeout");
    await sleep(300);
    const delays = [...timeouts.mock.calls, ...intervals.mock.calls].map(([, ms]) => ms);
    expect(delays.filter((ms) => ms < 1_000)).toEqual([]);
  });

  it("turn Nagle's algorithm off", async (context) => {
    const { transport } = await provisioned(context);
    const noDelay = vi.spyOn(Socket.prototype, "setNoDelay");
    await transport.publish([record("one")]);
    expect(noDelay).toHaveBeenCalledWith(true);
  });

  it("put concurrent sends to several topics into one request", async (context) => {
    const { transport } = await provisioned(context);
    await transport.publish([record("warm", "a"), record("warm", "b")]);
    const writes = vi.spyOn(Socket.prototype, "write");
    await Promise.all(
      ["a", "b", "a", "b"].map((topic, index) => transport.publish([record(`shared ${index}`, topic)])),
    );
    expect(writes.mock.calls.filter(([bytes]) => bytes.includes("shared")).length).toBe(1);
  });

  it("find the cluster when only one of the seeds is up", async (context) => {
    const { settings } = await provisioned(context);
    const dead = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    vi.spyOn(Math, "random").mockReturnValue(0);
    const transport = await open(context, { ...settings, brokers: [...dead, ...settings.brokers] });
    await expect(transport.publish([record("one")])).resolves.toBeUndefined();
  });

  it("take no retry setting from NODE_ENV", () => {
    const fields = Object.keys(new Link({ brokers: ["kafka:9092"] }).config.retry);
    expect(fields.sort()).toEqual(["factor", "initialRetryTime", "maxRetryTime", "multiplier", "retries"]);
  });
});
