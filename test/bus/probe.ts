import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { pino } from "pino";
import { fromDeadLetter } from "../../platform/bus/dead-letters.js";
import { signedRecord } from "../../platform/bus/records.js";
import { startRuntime } from "../../platform/bus/runtime.js";
import { DatabaseUnavailable } from "../../platform/db/database.js";
import { clusterEnv, TEST_SECRET } from "../support/bus.js";
import { callers } from "../support/callers.js";
import { freshDataFolder } from "../support/servers/index.js";

const CONFIG = {
  mandates: [{ mandate_id: "none", agents: ["*"], default: "deny", clauses: [] }],
  reviewers: { sam: { email: "sam@example.com" } },
  routes: [{ id: "all", tiers: [{ reviewers: ["sam"], wait: "1h" }] }],
};

export const { key } = callers("", TEST_SECRET);
export const TABLES = "create table router.handled (place serial, run text, id text)";

/** One record key for all, so that Kafka keeps them in order: once the last is handled, so is each before it. */
export function record(value, signingKey, topic = "run-started") {
  const plain = { topic, key: "in-order", value: Buffer.from(value) };
  return signingKey ? signedRecord(signingKey, plain) : { ...plain, headers: {} };
}

export function envelope(run, { name = "run-started", level = "L1", ...fields } = {}) {
  const head = { specversion: "1.0", id: randomUUID(), source: "agent:ann", type: `escbus.${name}.v1` };
  return JSON.stringify({ ...head, time: new Date().toISOString(), data: { run, level }, ...fields });
}

async function limitKafkaRecords({ KAFKA_BROKERS, KAFKA_TOPIC_PREFIX }, bytes) {
  const admin = new kafkajs.Kafka({ brokers: KAFKA_BROKERS.split(","), logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  const configEntries = [{ name: "max.message.bytes", value: String(bytes) }];
  const topic = { type: kafkajs.ConfigResourceTypes.TOPIC, name: `${KAFKA_TOPIC_PREFIX}reminder-due`, configEntries };
  await admin.alterConfigs({ validateOnly: false, resources: [topic] }).finally(() => admin.disconnect());
}

/** The real runtime under the smallest service: it notes each `run-started` in a table, and fails where the level says. */
export async function startProbe(bus, neighbours = []) {
  const dataFolder = await freshDataFolder();
  const configPath = join(dataFolder, "escbus.json");
  writeFileSync(configPath, JSON.stringify(CONFIG));
  const env = bus === "kafka" ? await clusterEnv() : { ESCBUS_SECRET: TEST_SECRET };
  const logs = [];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line).msg) });
  const failedOnce = new Set();
  const contexts = [];

  async function handle(tx, events) {
    for (const { id, data } of events) {
      tx.write("insert into router.handled (run, id) values ($1, $2)", [data.run, id]);
      if (data.level === "throws") throw new TypeError("a bug");
      if (data.level === "bad SQL") tx.write("select 1 / 0");
      if (data.level === "outage" && !failedOnce.has(id)) {
        failedOnce.add(id);
        throw new DatabaseUnavailable("an outage");
      }
    }
  }
  function start(migrations = [TABLES]) {
    const service = {
      name: "router",
      migrations,
      reads: ["run-started", "decision-recorded"],
      start(context) {
        contexts.push(context);
        context.consume({ handle });
      },
    };
    return startRuntime([service, ...neighbours], { configPath, dataFolder, host: "127.0.0.1", port: 0, env, log });
  }
  let runtime = await start();

  async function read(topic) {
    const found = [];
    for await (const each of runtime.transport.read(topic)) found.push(each);
    return found;
  }

  return {
    logs,
    read,
    start,
    query: (text, params) => runtime.db.query(text, params),
    commit: (work) => contexts.at(-1).commit(work),
    publish: (...records) => runtime.transport.publish(records),
    deadLetters: async () => (await read("dead-letter")).map(fromDeadLetter),
    async handled(run) {
      const rows = await runtime.db.query("select id from router.handled where run = $1 order by place", [run]);
      return rows.map(({ id }) => id);
    },
    /** Has the bus itself refuse `reminder-due`, or take it again. */
    async refuseEvents(refuse) {
      if (bus === "kafka") return limitKafkaRecords(env, refuse ? 1 : 9_000_000);
      const change = refuse ? "add constraint outage check (false) not valid" : "drop constraint outage";
      await runtime.db.transaction((tx) => tx.script(`alter table bus.records ${change}`));
    },
    async restart(whileDown, migrations) {
      await runtime.stop();
      await whileDown?.();
      runtime = await start(migrations);
    },
    stop: () => runtime.stop(),
  };
}
