import { Counter } from "prom-client";
import { Poller } from "../../platform/db/poller.js";
import type { Channels, Surroundings } from "./channels.js";
import { Courier } from "./courier.js";

/** For retries, and for the rows of a replica that has died. New work wakes its courier at once. */
const POLL_MS = 1000;
const NEW_CHANNELS_MS = 5000;

/** Runs a courier for each channel, so that a dead one delays no other. Returns what wakes them. */
export function startCouriers(context: Surroundings, channels: Channels): () => void {
  const pollers = new Map<string, Poller>();
  let stopped = false;
  const messages = new Counter({
    name: "escbus_messages_total",
    help: "Attempts to send a message, by channel and result: sent, retried or failed.",
    labelNames: ["channel", "result"],
    registers: [context.metrics],
  });

  function startMissing(): void {
    for (const channel of stopped ? [] : channels.reach().channels) {
      if (pollers.has(channel)) continue;
      const courier = new Courier(channel, context, channels, (result) => messages.inc({ channel, result }));
      const poller = new Poller(POLL_MS, () => courier.round(), context.log);
      pollers.set(channel, poller);
      poller.start();
    }
  }

  context.every(NEW_CHANNELS_MS, async () => startMissing());
  context.onStop(async () => {
    stopped = true;
    await Promise.all([...pollers.values()].map((poller) => poller.stop()));
  });
  return () => {
    for (const poller of pollers.values()) poller.wake();
    startMissing();
  };
}
