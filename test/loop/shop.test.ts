import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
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

/** The example mandate, with a reviewer for each agent: one for all would get a digest in place of most mail. */
function withOwners(domain) {
  const tasks = ["a", "b", ...Array(120).keys()];
  return {
    ...parse(readFileSync(join(ROOT, "examples/mandates/retail.yaml"), "utf8")),
    agents: Object.fromEntries(tasks.map((task) => [`retail-${task}`, { owner: `clerk-${task}` }])),
    reviewers: Object.fromEntries(tasks.map((task) => [`clerk-${task}`, { email: `clerk-${task}@${domain}` }])),
    routes: [{ id: "support", tiers: [{ reviewers: ["owner"], wait: "4h" }] }],
  };
}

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
  const domain = `${randomUUID()}.example.com`;
  const ready = needs.every(available);
  let as, parts, apiUrl;

  beforeAll(async () => {
    if (!ready) return;
    const cwd = await freshDataFolder();
    writeFileSync(join(cwd, "escbus.yaml"), stringify(withOwners(domain)));
    const mail = await mailpit();
    const env = { ESCBUS_SECRET: TEST_SECRET, SMTP_URL: mail.smtpUrl, EMAIL_FROM: "bus@example.com" };
    const bus = await start({ cwd, env });
    [as, parts, apiUrl] = [callers(bus.url, TEST_SECRET).as, bus.parts, mail.apiUrl];
  });
  afterAll(() => Promise.all((parts ?? []).map((part) => part.stop())));

  const summary = async () => (await as("operator:ops").get("/v1/analytics/summary")).body;

  /** A task's calls in order. A change waits for the clerk, who hears of it by mail first. */
  async function runTask(task, calls, rejectLast) {
    const [agent, clerk] = [as(`agent:retail-${task}`), as(`reviewer:clerk-${task}`)];
    const mail = async () => (await mailTo(apiUrl, `clerk-${task}@${domain}`)).map(({ Text }) => Text).join();
    const endings = [];
    for (const row of calls) {
      const action = { tool: row.tool, arguments: row.arguments };
      let state = await agent.propose(action);
      expect(state.status).toBe(isChange(row) ? "pending" : "permitted");
      if (isChange(row)) {
        await expect.poll(mail, { interval: 200 }).toContain(state.escalation.id);
        const rejects = rejectLast && row === calls.findLast(isChange);
        await clerk.vote(state, rejects ? "reject" : "approve");
        state = await agent.decided(state);
        expect([state.status, "grant" in state]).toEqual(rejects ? ["rejected", false] : ["approved", true]);
        endings.push(state.status);
        if (rejects) continue;
      }
      expect((await agent.redeem(state, action)).status).toBe(200);
      expect((await agent.redeem(state, action)).body.code).toBe("grant_used");
    }
    return endings;
  }

  async function work(rows) {
    const before = await summary();
    const queue = [...new Set(rows.map(({ task }) => task))].entries();
    const counts = { approved: 0, rejected: 0 };
    const worker = async () => {
      for (const [n, task] of queue) {
        const calls = rows.filter((row) => row.task === task);
        for (const status of await runTask(task, calls, n % 3 === 0)) counts[status] += 1;
      }
    };
    await Promise.all(Array.from({ length: 16 }, worker));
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
