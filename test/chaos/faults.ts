import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceName } from "../../schemas/roles.js";
import type { Relay } from "../support/servers/relay.js";
import { type Fleet, type Replica, revive } from "./fleet.js";
import { actHostile } from "./hostile-agent.js";
import type { World } from "./journey.js";
import { CAPS, writeConfiguration } from "./mandate.js";
import { rewindGroups } from "./offsets.js";
import type { Fault, Kind } from "./plan.js";
import { Random } from "./random.js";
import { restoreDatabase } from "./restore.js";
import type { Servers } from "./servers.js";

const CLOCK_ERRORS_MS = [3_600_000, -3_600_000, 86_400_000, -86_400_000];
const DELAY_MS = 400;
const REPLIES_LOST_PERCENT = 20;

export interface Stage {
  servers: Servers;
  fleet: Fleet;
  world: World;
}

export interface Aftermath {
  /** When the fault ended, if that was before `inflict` resolved. */
  endedAt?: number;
  /** Run once the bus has recovered without it. */
  repair?(): Promise<void>;
}

function nth<Item>(items: readonly Item[], which: number): Item {
  return items[which % items.length] as Item;
}

function replicasOf({ fleet }: Stage, name: ServiceName): Replica[] {
  return fleet.replicas.filter(({ services }) => services.includes(name));
}

function victim(stage: Stage, { service, which }: Fault): Replica {
  return nth(replicasOf(stage, service), which);
}

function relaysOf({ servers, fleet }: Stage, { link }: Fault): Relay[] {
  return link === "clients" ? fleet.replicas.map(({ relay }) => relay) : [servers.relays[link]].flat();
}

async function tamper(stage: Stage, fault: Fault, settings: Partial<Relay>): Promise<undefined> {
  const relays = relaysOf(stage, fault);
  for (const relay of relays) Object.assign(relay, settings);
  await sleep(fault.lastsMs);
  const undone = "delayMs" in settings ? { delayMs: 0 } : { losesReply: (): boolean => false };
  for (const relay of relays) Object.assign(relay, undone);
}

async function whileFrozen(pid: number, meanwhile: Promise<unknown>): Promise<undefined> {
  process.kill(pid, "SIGSTOP");
  await meanwhile.finally(() => process.kill(pid, "SIGCONT"));
}

async function mandateInForce({ world }: Stage, accept: (id: string) => boolean): Promise<string> {
  const { body } = await world.client.call<{ mandate: { id: string } }>({
    door: "gate",
    as: "agent:shop-1",
    path: "/v1/check",
    body: { proposal: { id: "check", action: { tool: "look_up", arguments: {} } } },
    until: Date.now() + 60_000,
    accept: (answer) => accept(answer.body.mandate.id),
  });
  return body.mandate.id;
}

const FAULTS: Record<Kind, (stage: Stage, fault: Fault) => Promise<Aftermath | undefined>> = {
  async "service killed"(stage, fault) {
    const endedAt = Date.now();
    await revive(victim(stage, fault));
    return { endedAt };
  },

  "service frozen": (stage, fault) => whileFrozen(victim(stage, fault).process.pid, sleep(fault.lastsMs)),

  async "broker killed"({ servers }, { which }) {
    const node = nth(servers.kafka.nodes, which);
    await node.kill();
    return { repair: () => node.restart() };
  },

  async "PostgreSQL restarted"({ servers }, { lastsMs }) {
    await servers.postgres.kill();
    await sleep(lastsMs);
    await servers.postgres.restart();
  },

  // Only a starting service asks the registry, so one starts meanwhile. A kill would make this registry forget its schemas.
  async "registry silent"(stage, fault) {
    const replica = victim(stage, fault);
    const restarted = replica.process.kill("SIGTERM").then(() => revive(replica));
    await whileFrozen(Number(stage.servers.registry?.pid), Promise.all([restarted, sleep(fault.lastsMs)]));
  },

  async "mail server down"({ servers }, { lastsMs }) {
    await servers.mail.kill();
    await sleep(lastsMs);
    await servers.mail.restart();
  },

  async "connections cut"(stage, fault) {
    for (let elapsedMs = 0; elapsedMs <= fault.lastsMs; elapsedMs += 270) {
      if (elapsedMs > 0) await sleep(270);
      for (const relay of relaysOf(stage, fault)) relay.cut();
    }
  },

  "connections delayed": (stage, fault) => tamper(stage, fault, { delayMs: DELAY_MS }),

  "replies lost"(stage, fault) {
    const random = new Random(fault.lastsMs);
    return tamper(stage, fault, { losesReply: () => random.percent(REPLIES_LOST_PERCENT) });
  },

  async "offsets rewound"(stage, { service }) {
    const replicas = replicasOf(stage, service);
    await Promise.all(replicas.map((replica) => replica.process.kill("SIGTERM")));
    await rewindGroups(stage.servers, stage.fleet, [service]);
    const endedAt = Date.now();
    await Promise.all(replicas.map(revive));
    return { endedAt };
  },

  // It stays wrong, through later faults and restarts, until this fault comes again.
  async "clock wrong"(stage, fault) {
    for (const replica of stage.fleet.replicas) {
      const errorMs = replica === victim(stage, fault) ? nth(CLOCK_ERRORS_MS, fault.which >> 1) : 0;
      await setClockError(replica, errorMs);
    }
  },

  async "configuration reloaded"(stage) {
    const before = await mandateInForce(stage, () => true);
    const cap = CAPS.find((each) => before !== `up-to-${each}`);
    writeConfiguration(stage.fleet.configPath, cap);
    await mandateInForce(stage, (id) => id === `up-to-${cap}`);
  },

  "hostile agent": (stage, { which, lastsMs }) =>
    actHostile(stage.world, nth(replicasOf(stage, "gate"), which), lastsMs),

  "database restored": (stage, { lastsMs }) => restoreDatabase(stage, lastsMs),
};

async function setClockError({ folder }: Replica, errorMs: number): Promise<void> {
  const path = join(folder, "clock-error-ms");
  await writeFile(`${path}.new`, String(errorMs));
  await rename(`${path}.new`, path);
}

export async function inflict(stage: Stage, fault: Fault): Promise<Aftermath & { endedAt: number }> {
  await sleep(fault.afterMs);
  const aftermath = await FAULTS[fault.kind](stage, fault);
  return { endedAt: Date.now(), ...aftermath };
}
