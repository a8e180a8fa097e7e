import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { vi } from "vitest";
import { stringify } from "yaml";
import { fromDeadLetter } from "../../platform/bus/dead-letters.js";
import { eventsOf } from "../../platform/bus/outbox.js";
import { signedRecord } from "../../platform/bus/records.js";
import { topics } from "../../platform/bus/topics.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { startServices } from "../../services/main.js";
import { callers, untilReady } from "./callers.js";
import { available, freshDatabaseUrl, freshDataFolder, kafkaBrokers, registryUrl } from "./servers/index.js";

export const TEST_SECRET = "a-secret-for-tests-0123456789abcdef";

/** The environment of a cluster of its own: a new database, and new topics under their own prefix. */
export async function clusterEnv({ registry = false } = {}) {
  const { kafkaSettings } = await import("../../platform/bus/kafka/settings.js");
  const { provisionKafka } = await import("../../platform/bus/kafka/provision.js");
  const env = {
    ESCBUS_SECRET: TEST_SECRET,
    DATABASE_URL: await freshDatabaseUrl(),
    KAFKA_BROKERS: String(await kafkaBrokers()),
    KAFKA_TOPIC_PREFIX: `t${randomUUID().slice(0, 8)}.`,
    KAFKA_PARTITIONS: "2",
    ...(registry ? { SCHEMA_REGISTRY_URL: await registryUrl() } : {}),
  };
  await provisionKafka(kafkaSettings(env), { topics: topics(), log: pino({ level: "silent" }) });
  return env;
}

/** Real time, which a test can jump forward. Timers notice within half a second. */
export function jumpingClock() {
  let offsetMs = 0;
  return {
    now: () => new Date(Date.now() + offsetMs),
    jump(ms) {
      offsetMs += ms;
    },
  };
}

async function modeEnv(mode) {
  if (mode === "kafka") return clusterEnv();
  return mode === "postgres" ? { DATABASE_URL: await freshDatabaseUrl() } : {};
}

/**
 * The real services in this process. `config` is an object or YAML text. `mode` is "pglite", "postgres" (the table bus
 * on PostgreSQL, which starts quickest and so is the default where there is one), "kafka", or "given" (from `env`).
 */
export async function startBus({
  config,
  mode = available("postgres") ? "postgres" : "pglite",
  services = SERVICE_NAMES,
  env: extraEnv = {},
  clock = jumpingClock(),
  port = 0,
}) {
  const dataFolder = mode === "pglite" ? await freshDataFolder() : mkdtempSync(join(tmpdir(), "escbus-"));
  const configPath = join(dataFolder, "escbus.yaml");
  const writeConfig = (next) => {
    writeFileSync(
      `${configPath}.new`,
      typeof next === "string" ? next : stringify(next, { aliasDuplicateObjects: false }),
    );
    renameSync(`${configPath}.new`, configPath);
  };
  writeConfig(config);
  const env = { ESCBUS_SECRET: TEST_SECRET, ...(await modeEnv(mode)), ...extraEnv };
  const logs = [];
  const log = pino(
    { level: "info" },
    {
      write(line) {
        logs.push(JSON.parse(line));
        if (logs.at(-1).level >= 50 && process.env.TEST_SHOW_ERRORS) console.error(line);
      },
    },
  );
  const start = (at) =>
    startServices(services, { configPath, dataFolder, host: "127.0.0.1", port: at, env, log, clock });
  let runtime = await start(port);
  const { url } = runtime;
  const { key, as } = callers(url, env.ESCBUS_SECRET);
  await untilReady(url);

  return {
    ...{ url, env, clock, logs, configPath, dataFolder, key, as },
    get runtime() {
      return runtime;
    },

    /**
     * Every committed event of one name, as CloudEvents. A reader may have acted on one that is still in an outbox. The same
     * bytes count once: a jump of the clock ends an outbox row's lease, and the row is then sent again.
     */
    async events(name) {
      const rows = await runtime.db.query(
        `${services.map((each) => `select * from "${each}".outbox`).join(" union all ")} order by id`,
      );
      const unsent = rows.flatMap(eventsOf).flatMap(({ topic, json }) => (topic === name ? [json] : []));
      const found = [];
      for await (const { value } of runtime.transport.read(name)) {
        found.push(value.subarray(value[0] === 0 ? 5 : 0).toString());
      }
      return [...new Set([...found, ...unsent])].map((json) => JSON.parse(json));
    },

    async deadLetters() {
      const found = [];
      for await (const record of runtime.transport.read("dead-letter")) found.push(fromDeadLetter(record));
      return found;
    },

    /** Writes events to the bus, signed as `source`, which may be a service: "service:gate". */
    async publish(source, ...events) {
      const records = events.map(({ name, id = randomUUID(), time = clock.now().toISOString(), data, ...rest }) => {
        const json = JSON.stringify({ specversion: "1.0", id, source, type: `escbus.${name}.v1`, time, data, ...rest });
        return signedRecord(key(source), { topic: name, key: source, value: runtime.transport.frame(name, json) });
      });
      await runtime.transport.publish(records);
    },

    /** Replaces the configuration file, and waits until the bus has loaded it. */
    async reconfigure(next) {
      const reloads = () => logs.filter(({ msg }) => msg === "the configuration is reloaded").length;
      const before = reloads();
      writeConfig(next);
      await vi.waitUntil(() => reloads() > before, 20_000);
    },

    /** Stops, runs `whileDown`, and starts again on the same data and port. */
    async restart(whileDown) {
      await runtime.stop();
      await whileDown?.();
      runtime = await start(Number(new URL(url).port));
    },

    async stop() {
      await runtime.stop();
      if (existsSync(dataFolder)) rmSync(dataFolder, { recursive: true });
    },
  };
}
