import { afterAll, beforeEach, expect, vi } from "vitest";
import { identityOf } from "../../platform/bus/seen.js";
import { startBus } from "../support/bus.js";
import { CONFIG } from "./history.js";

export function startAnalytics(options) {
  return startBus({ config: CONFIG, services: ["analytics"], ...options });
}

/** One bus for the tests around this call. The first of them starts it, and `prepare` fills it. */
export function sharedBus(options, prepare) {
  const bus = {};
  beforeEach(async () => {
    if (bus.url) return;
    Object.assign(bus, await startAnalytics(options));
    await prepare?.(bus);
  });
  afterAll(() => bus.stop?.());
  return bus;
}

/** Writes the events to the bus in this order, and waits until analytics has taken each of them. */
export async function deliver(bus, events) {
  for (let start = 0, end = 0; start < events.length; start = end) {
    while (events[end]?.source === events[start].source) end++;
    await bus.publish(events[start].source, ...events.slice(start, end));
  }
  const ids = [...new Set(events.map(identityOf))];
  const taken = () => bus.runtime.db.query("select from analytics.seen where id = any($1::uuid[])", [ids]);
  await vi.waitUntil(async () => (await taken()).length === ids.length, { timeout: 30_000 });
}

export async function read(bus, path, query = {}) {
  const { status, body } = await bus.as("operator:olga").get(`/v1/analytics/${path}?${new URLSearchParams(query)}`);
  expect(status, JSON.stringify(body)).toBe(200);
  return body;
}
