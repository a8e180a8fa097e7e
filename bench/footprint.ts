import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Fleet } from "./fleet.js";
import { ESCBUS_SECRET, type Figures, provision, type Served, type Stack, serve, usageOf } from "./stack.js";

/** This is long enough for the start's compiling and collecting to be over, and then for every timer to have fired. */
const REST_MS = 40_000;
const WATCH_MS = 15_000;

async function idling(mode: string, bus: Served): Promise<Figures> {
  await sleep(REST_MS);
  const before = usageOf(bus);
  await sleep(WATCH_MS);
  const { cpuS, residentMb } = usageOf(bus);
  return {
    [`Idle ${mode}: memory, MB`]: residentMb,
    [`Idle ${mode}: % of a core`]: ((cpuS - before.cpuS) * 100_000) / WATCH_MS,
  };
}

export async function idle(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  return idling("on Kafka", bus).finally(() => bus.kill());
}

export async function embedded(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, { ESCBUS_SECRET }, "--data", join(stack.folder, `data-${Date.now()}`));
  // A process that has made its database holds on to more memory than one that has opened it.
  await bus.restart();
  const figures = await idling("embedded", bus);
  const fleet = new Fleet(bus.url);
  Object.assign(figures, await fleet.measure("embedded", stack.seconds));
  await fleet.caller.close();
  await bus.kill();
  const began = performance.now();
  await bus.restart();
  figures["Embedded: from a start to ready, on that data, s"] = (performance.now() - began) / 1000;
  await bus.kill();
  return figures;
}
