import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { fromDeadLetter } from "../../platform/bus/dead-letters.js";
import { type KafkaSettings, kafkaSettings } from "../../platform/bus/kafka/settings.js";
import { openKafka } from "../../platform/bus/kafka/transport.js";
import { topics } from "../../platform/bus/topics.js";
import { removeFolder, scratchFolder } from "../support/servers/process.js";
import { Client } from "./client.js";
import { gather, settle } from "./evidence.js";
import { inflict, type Stage } from "./faults.js";
import { startFleet } from "./fleet.js";
import type { History } from "./history.js";
import type { World } from "./journey.js";
import { check, type Violation } from "./laws.js";
import { Load, type LoadOptions } from "./load.js";
import { describe, type Step } from "./plan.js";
import { seconds } from "./report.js";
import { copyProduct, type Sabotage } from "./sabotage.js";
import type { Servers } from "./servers.js";

export interface RunOptions extends LoadOptions {
  plans: { seed: number; steps: Step[] }[];
  /** After the last fault, the load goes on until it has made this many. */
  proposals: number;
  patienceMs: number;
  together?: boolean;
  sabotage?: Sabotage;
  say(line: string): void;
}

export interface Recovery {
  step: Step;
  ms?: number;
}

export interface Result {
  history: History;
  violations: Violation[];
  recoveries: Recovery[];
  /** Of the processes' logs. It is kept only if the sound product broke a law. */
  folder: string;
}

/** With round trips, each step waits for recovery, and times it. Without, the steps are spread over the proposals. */
async function shake(stage: Stage, load: Load, options: RunOptions): Promise<Recovery[]> {
  const { world } = stage;
  const { plans, proposals, roundTrips, say } = options;
  const { traces, troubles } = world.seen;
  const steps = plans.flatMap(({ seed, steps }) => steps.map((step) => ({ seed, step })));
  const recoveries: Recovery[] = [];
  await load.recoveryMs(Date.now() + 1000);
  for (const [index, { seed, step }] of steps.entries()) {
    if (!roundTrips) await untilProposed(world, (proposals * index) / steps.length);
    if (troubles.length > 0) break;
    load.seed = seed;
    const aftermaths = await Promise.all(step.map((fault) => inflict(stage, fault)));
    const ms = roundTrips ? await load.recoveryMs(Math.max(...aftermaths.map(({ endedAt }) => endedAt))) : undefined;
    recoveries.push({ step, ms });
    say(
      `seed ${seed}, ${traces.length} proposals: ${step.map(describe).join(" + ")}${ms === undefined ? "" : `: ${seconds(ms)}`}`,
    );
    for (const { repair } of aftermaths) await repair?.().then(() => roundTrips && load.recoveryMs(Date.now() - 500));
    for (const { process, folder } of stage.fleet.replicas)
      if (!process.running) troubles.push(`a process ended by itself: see ${folder}`);
  }
  return recoveries;
}

async function untilProposed({ seen }: World, count: number): Promise<void> {
  while (seen.traces.length < count && seen.troubles.length === 0) await sleep(100);
}

/** One fleet, through every seed. The history is checked once, whole, so harm that shows late is found too. */
export async function runChaos(servers: Servers, options: RunOptions): Promise<Result> {
  const { plans, proposals, patienceMs, sabotage, say } = options;
  const folder = await scratchFolder("chaos");
  const fleet = await startFleet(servers, await copyProduct(folder, sabotage), folder, options.together);
  const settings = kafkaSettings({ KAFKA_BROKERS: servers.kafka.brokers, KAFKA_TOPIC_PREFIX: fleet.topicPrefix });
  const kafka = await openKafka(settings as KafkaSettings, { topics: topics(), log: pino({ enabled: false }) });
  const client = new Client(fleet.doors);
  const world: World = { client, kafka, patienceMs, journeys: [], seen: { traces: [], steps: [], troubles: [] } };
  const { traces, troubles } = world.seen;
  const urls = fleet.replicas.map(({ url }) => url);
  let keepLogs = !sabotage;
  try {
    if (!(await settle(urls, 120_000, 0))) throw new Error(`The services did not get ready: see ${folder}.`);
    say(`${fleet.replicas.length} processes are ready, with their logs in ${folder}`);
    const load = new Load(world, plans[0]?.seed ?? 1, options);
    let recoveries: Recovery[];
    try {
      recoveries = await shake({ servers, fleet, world }, load, options);
      await untilProposed(world, proposals);
    } finally {
      await load.finish();
    }
    say(`the load has ended after ${traces.length} proposals; checking`);
    if (!(await settle(urls, patienceMs))) troubles.push("a lag or an outbox never emptied");
    for await (const record of kafka.read("dead-letter")) {
      const { consumer, original, reason } = fromDeadLetter(record);
      troubles.push(`${consumer} made a dead letter of ${original.topic}: ${reason}`);
    }
    const history = await gather(world);
    const violations = check(history);
    keepLogs &&= violations.length > 0;
    return { history, violations, recoveries, folder };
  } finally {
    client.close();
    await Promise.all([kafka.close(), fleet.stop()]);
    if (!keepLogs) await removeFolder(folder);
  }
}
