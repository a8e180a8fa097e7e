import { equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Producer } from "../platform/bus/kafka/producer.js";
import { type KafkaSettings, kafkaSettings } from "../platform/bus/kafka/settings.js";
import type { ProposalState } from "../schemas/state.js";
import { AMOUNTS, payment } from "./actions.js";
import { Caller } from "./caller.js";
import { proposedRecord } from "./over-kafka.js";
import { ESCBUS_SECRET, type Figures, keyOf, provision, type Served, type Stack, serve, usageOf } from "./stack.js";

const [HOSTILE, HONEST] = [keyOf("agent", "hostile"), keyOf("agent", "honest")];
const SAMPLE_MS = 20;
const WARM_UP_PERMITS = 10;
const GIVE_UP_MS = 60_000;

/** Gets the honest agent one permit, and rejects if it is given anything else. */
type Permit = () => Promise<void>;

/** The first line is past the shell reader's limits, and the second is the costliest known that is within them. */
const COSTLY_LINES = ["$(".repeat(120).padEnd(32_000, "("), "case a in |".repeat(1000)];

function costlyProposals(count: number): { id: string; action: object }[] {
  return Array.from({ length: count }, (_, index) => ({
    id: randomUUID(),
    action: { tool: "Bash", arguments: { command: COSTLY_LINES[index % COSTLY_LINES.length] } },
  }));
}

/** Asks for one permit after another while `attack` runs, and reports the longest wait and the peak of memory. */
async function during(label: string, bus: Served, permit: Permit, attack: () => Promise<unknown>): Promise<Figures> {
  console.error(`  ${label}`);
  for (let count = 0; count < WARM_UP_PERMITS; count += 1) await permit();
  const beforeMb = usageOf(bus).residentMb;
  let [peakMb, longestMs, over] = [beforeMb, 0, false];
  const sampler = setInterval(() => {
    peakMb = Math.max(peakMb, usageOf(bus).residentMb);
  }, SAMPLE_MS);
  async function keepAsking(): Promise<void> {
    for (; !over; await sleep(SAMPLE_MS)) {
      const began = performance.now();
      await permit();
      longestMs = Math.max(longestMs, performance.now() - began);
    }
  }
  const attacked = attack().finally(() => {
    over = true;
  });
  await Promise.all([attacked, keepAsking()]).finally(() => clearInterval(sampler));
  return {
    [`${label}: another agent's longest wait, ms (target: 1,000)`]: longestMs,
    [`${label}: growth of memory, MB (target: 250)`]: peakMb - beforeMb,
  };
}

async function overHttp(mode: string, bus: Served, seconds: number): Promise<Figures> {
  const caller = new Caller(bus.url);
  const propose = (key: string, body: object): Promise<ProposalState> => caller.send(key, "/v1/proposals", body);
  const permit: Permit = async () => equal((await propose(HONEST, payment(AMOUNTS.permitted))).status, "permitted");
  const costly = await during(`24 costly shell lines over HTTP, ${mode}`, bus, permit, () =>
    Promise.all(costlyProposals(24).map((proposal) => propose(HOSTILE, proposal))),
  );

  // The reasons of these proposals fill more than 4 MB of the agent's list.
  const signals = Array(32).fill({ trigger: "resource_overrun", detail: "x".repeat(8000), resolution: "Done." });
  for (let count = 0; count < 18; count += 1) await propose(HOSTILE, { ...payment(AMOUNTS.permitted), signals });
  const request = `GET /v1/proposals HTTP/1.1\r\nhost: bus\r\nauthorization: Bearer ${HOSTILE}\r\n\r\n`;
  async function neverRead(connections: number): Promise<void> {
    const sockets = Array.from({ length: connections }, () => connect(Number(new URL(bus.url).port), "127.0.0.1"));
    for (const socket of sockets) {
      socket.on("error", () => {}).pause();
      socket.write(request.repeat(100 / connections));
    }
    await sleep(seconds * 1000);
    for (const socket of sockets) socket.destroy();
  }
  const pipelined = await during(`100 unread pages on one connection, ${mode}`, bus, permit, () => neverRead(1));
  const apart = await during(`100 unread pages on 100 connections, ${mode}`, bus, permit, () => neverRead(100));
  await caller.close();
  return { ...costly, ...pipelined, ...apart };
}

/** Both agents write to one partition, so the honest agent's records are behind the hostile ones. */
async function overKafka(bus: Served, settings: KafkaSettings): Promise<Figures> {
  const [caller, producer] = [new Caller(bus.url), new Producer(settings, settings.topicPrefix)];
  async function judged(agent: string, proposals: { id: string }[]): Promise<ProposalState> {
    await producer.send(proposals.map((proposal) => ({ ...proposedRecord(agent, proposal), key: "shared" })));
    const path = `/v1/proposals/${proposals.at(-1)?.id}`;
    for (const began = performance.now(); performance.now() - began < GIVE_UP_MS; await sleep(5)) {
      const state = await caller.send<ProposalState>(keyOf("agent", agent), path).catch(() => undefined);
      if (state) return state;
    }
    throw new Error(`The gate did not judge ${agent}'s proposals within ${GIVE_UP_MS / 1000} s.`);
  }
  const permit: Permit = async () => equal((await judged("honest", [payment(AMOUNTS.permitted)])).status, "permitted");
  return during("25 costly shell lines on Kafka", bus, permit, () => judged("hostile", costlyProposals(25))).finally(
    () => Promise.all([caller.close(), producer.close()]),
  );
}

/** Shows what one hostile agent costs an honest one. */
export async function hostile(stack: Stack): Promise<Figures> {
  const embedded = await serve(stack, { ESCBUS_SECRET }, "--data", join(stack.folder, `data-${Date.now()}`));
  const figures = await overHttp("embedded", embedded, stack.seconds).finally(() => embedded.kill());
  const env = await provision(stack);
  const cluster = await serve(stack, env);
  try {
    const onKafka = await overKafka(cluster, kafkaSettings(env) as KafkaSettings);
    return { ...figures, ...onKafka, ...(await overHttp("cluster", cluster, stack.seconds)) };
  } finally {
    await cluster.kill();
  }
}
