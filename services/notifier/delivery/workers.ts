import { Counter } from "prom-client";
import { Poller } from "../../../platform/db/poller.js";
import type { Channel, NotifierContext } from "../channels/channel.js";
import { DeliveryWorker } from "./worker.js";

/** Polling finds retries, and the rows of a replica that has died. New work wakes its worker at once. */
const POLL_MS = 1000;
const NEW_CHANNELS_MS = 5000;

/** Runs a worker for each channel, so that a dead one delays no other. Returns a function that wakes them all. */
export function startWorkers(context: NotifierContext, channels: () => Channel[]): () => void {
  const pollers = new Map<string, Poller>();
  let stopped = false;
  const messages = new Counter({
    name: "escbus_messages_total",
    help: "Attempts to send a message, by channel and result: sent, retried or failed.",
    labelNames: ["channel", "result"],
    registers: [context.metrics],
  });

  function startMissing(): void {
    for (const channel of stopped ? [] : channels()) {
      if (pollers.has(channel.name)) continue;
      const worker = new DeliveryWorker(channel, context, channels, messages);
      const poller = new Poller(POLL_MS, () => worker.round(), context.log);
      pollers.set(channel.name, poller);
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
