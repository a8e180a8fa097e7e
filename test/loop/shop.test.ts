import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { TEST_SECRET } from "../support/bus.js";
import { callers } from "../support/callers.js";
import { escbus, ROOT, serveProcess } from "../support/cli.js";
import { mailTo } from "../support/mailbox.js";
import { publicRows } from "../support/public-data.js";
import {
  available,
  freshDatabaseUrl,
  freshDataFolder,
  kafkaBrokers,
  mailpit,
  registryUrl,
} from "../support/servers/index.js";
import { startProxy } from "../support/servers/proxy.js";

const SERVICES = ["gate", "router", "notifier", "authorization", "analytics", "audit"];
const isChange = ({ tool }) => /^(cancel|return|exchange|modify)_/.test(tool);

async function embedded(options) {
  const server = await serveProcess(["--data", "."], options);
  return { url: server.url, parts: [server] };
}

/** The shape of docker-compose.yml. */
async function cluster({ cwd, env: shared }) {
  const env = {
    ...shared,
    DATABASE_URL: await freshDatabaseUrl(),
    KAFKA_BROKERS: await kafkaBrokers(),
    KAFKA_TOPIC_PREFIX: `t${randomUUID().slice(0, 8)}.`,
    SCHEMA_REGISTRY_URL: await registryUrl(),
  };
  expect(await escbus(["provision"], { cwd, env })).toMatchObject({ code: 0 });
  const servers = await Promise.all(SERVICES.map((name) => serveProcess([name], { cwd, env })));
  const proxy = await startProxy(Object.fromEntries(SERVICES.map((name, n) => [name, [servers[n].url]])));
  return { url: proxy.url, parts: [proxy, ...servers] };
}

describe.for([
  ["embedded", embedded, ["mailpit"]],
  ["as six processes behind the proxy", cluster, ["mailpit", "kafka", "registry", "postgres", "nginx"]],
])("a shop's support agents, %s", ([, start, needs]) => {
  const address = `dana-${randomUUID()}@example.com`;
  const ready = needs.every(available);
  let as, parts, apiUrl;

  beforeAll(async () => {
    if (!ready) return;
    const cwd = await freshDataFolder();
    const mandate = readFileSync(join(ROOT, "examples/mandates/retail.yaml"), "utf8");
    writeFileSync(join(cwd, "escbus.yaml"), mandate.replace("dana@example.com", address));
    const mail = await mailpit();
    const env = { ESCBUS_SECRET: TEST_SECRET, SMTP_URL: mail.smtpUrl, EMAIL_FROM: "bus@example.com" };
    const bus = await start({ cwd, env });
    [as, parts, apiUrl] = [callers(bus.url, TEST_SECRET).as, bus.parts, mail.apiUrl];
  });
  afterAll(() => Promise.all((parts ?? []).map((part) => part.stop())));

  const summary = async () => (await as("operator:ops").get("/v1/analytics/summary")).body;

  /** Each task's next change waits for a person, who hears of it by mail first. A task's last change may be rejected. */
  async function work(rows) {
    const before = await summary();
    const names = [...new Set(rows.map(({ task }) => task))];
    let tasks = names.map((name, n) => ({
      agent: as(`agent:retail-${name}`),
      calls: rows.filter(({ task }) => task === name),
      unlucky: n % 3 === 0,
    }));
    const counts = { approved: 0, rejected: 0 };

    async function advance(task) {
      for (let row = task.calls.shift(); row; row = task.calls.shift()) {
        const action = { tool: row.tool, arguments: row.arguments };
        const state = await task.agent.propose(action);
        expect(state.status).toBe(isChange(row) ? "pending" : "permitted");
        if (isChange(row)) return [{ ...task, action, state }];
        expect((await task.agent.redeem(state, action)).status).toBe(200);
      }
      return [];
    }

    async function decide({ agent, calls, unlucky, action, state }) {
      const rejects = unlucky && calls.length === 0;
      expect((await as("reviewer:dana").vote(state, rejects ? "reject" : "approve")).status).toBe(200);
      const decided = await agent.decided(state);
      expect(decided.status).toBe(rejects ? "rejected" : "approved");
      counts[decided.status] += 1;
      if (rejects) return expect(decided.grant).toBeUndefined();
      expect((await agent.redeem(decided, action)).status).toBe(200);
      expect((await agent.redeem(decided, action)).body.code).toBe("grant_used");
    }

    for (;;) {
      tasks = (await Promise.all(tasks.map(advance))).flat();
      if (tasks.length === 0) break;
      const unmailed = async () => {
        const mail = (await mailTo(apiUrl, address)).map(({ Text }) => Text).join();
        return tasks.map(({ state }) => state.escalation.id).filter((id) => !mail.includes(id));
      };
      await expect.poll(unmailed, { interval: 300 }).toEqual([]);
      await Promise.all(tasks.map(decide));
    }

    const escalated = rows.filter(isChange).length;
    const added = { proposals: rows.length, permitted: rows.length - escalated, denied: 0, escalated, ...counts };
    const expected = Object.fromEntries(Object.entries(added).map(([name, count]) => [name, before[name] + count]));
    await expect.poll(summary).toMatchObject(expected);
    return counts;
  }

  it.skipIf(!ready)("read freely, and change an order only once a person has approved", async () => {
    const rows = ["a", "b"].flatMap((task) => [
      { task, tool: "get_order_details", arguments: { order_id: `#${task}` } },
      { task, tool: "cancel_pending_order", arguments: { order_id: `#${task}`, reason: "no longer needed" } },
    ]);
    expect(await work(rows)).toEqual({ approved: 1, rejected: 1 });
  });

  it.skipIf(!ready)("get through the 550 calls of the retail benchmark", { timeout: 180_000 }, async (context) => {
    const rows = publicRows(context, "tau/retail.jsonl");
    expect(rows).toHaveLength(550);
    await work(rows);
  });
});
