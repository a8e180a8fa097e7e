import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { median } from "simple-statistics";
import type { Database } from "../platform/db/database.js";
import type { BusEvent } from "../schemas/events/envelope.js";
import type { Reads } from "../services/analytics/counting/batch.js";
import { DAY_MS } from "../services/analytics/counting/grains.js";
import { ingest } from "../services/analytics/ingest.js";
import { startServices } from "../services/main.js";
import { CONFIG, call, eventsOf, pay } from "../test/analytics/history.js";
import { signedIn } from "../test/inbox/visitor.js";
import { callers } from "../test/support/callers.js";
import { createDatabase, execute, startPostgres } from "../test/support/servers/postgres.js";

/** Every size fills the same days, all inside the dashboard's default week, so each answer covers all that is stored. */
const SPAN_MS = 6 * DAY_MS;
const AGENTS = 53;
const PROPOSALS_A_RUN = 20;
const PROPOSALS_A_BATCH = 5000;
const WARM_UPS = 10;
const TIMED = 21;

export interface AnalyticsGrowth {
  proposals: number;
  fillS: number;
  /** Medians, over HTTP. */
  summaryMs: number;
  summaryByAgentMs: number;
  dashboardMs: number;
}

/** In a hundred proposals, 97 are permitted, one is denied, and two go to a person, who refuses one in five. */
function eventsOfProposal(n: number, at: number): BusEvent<Reads>[] {
  const run = Math.floor(n / PROPOSALS_A_RUN);
  const says = { run: `run-${run}`, model: { name: `model-${run % 3}` }, confidence: (50 + (run % 49)) / 100 };
  const story = { at, agent: `agent-${run % AGENTS}`, says };
  if (n % 50 !== 7) return eventsOf({ ...story, action: call(n % 100 === 3 ? "wipe" : "look") });
  const nth = Math.floor(n / 50);
  const ending = nth % 5 === 0 ? "rejected" : "approved";
  const action = pay(1 + (nth % 499), `payee-${nth % 11}`);
  return eventsOf({ ...story, action, ending, afterMs: 1000 * (5 + (nth % 601)), by: nth % 3 ? "dana" : "lee" });
}

/** Through the service's own counting, without the bus and its table of seen ids, which no answer reads. */
async function fill(db: Database, from: number, to: number, startMs: number): Promise<void> {
  let writing: Promise<unknown> = Promise.resolve();
  for (let first = from; first < to; first += PROPOSALS_A_BATCH) {
    const events = Array.from({ length: Math.min(PROPOSALS_A_BATCH, to - first) }, (_, k) =>
      eventsOfProposal(first + k, startMs + Math.floor((SPAN_MS * (first + k - from)) / (to - from))),
    ).flat();
    await writing;
    // The next batch is made while PostgreSQL writes this one.
    await new Promise((counted) => {
      writing = db.transaction((tx) => ingest(tx, events).finally(() => setImmediate(counted, undefined)));
    });
  }
  await writing;
}

async function medianMs(answer: () => Promise<string>, proof: string): Promise<number> {
  const times = [];
  for (let round = 0; round < WARM_UPS + TIMED; round++) {
    const startedAt = performance.now();
    const text = await answer();
    times.push(performance.now() - startedAt);
    if (!text.includes(proof)) throw new Error(`Expected ${proof} in the answer: ${text.slice(0, 300)}`);
  }
  return Number(median(times.slice(WARM_UPS)).toFixed(1));
}

/** It makes a database of its own on the server at `databaseUrl`, and drops it again. */
export async function analyticsGrowth({
  databaseUrl,
  sizes = [100_000, 1_000_000],
}: {
  databaseUrl: string;
  sizes?: number[];
}): Promise<AnalyticsGrowth[]> {
  const env = { DATABASE_URL: await createDatabase(databaseUrl), ESCBUS_SECRET: randomBytes(32).toString("hex") };
  const dataFolder = mkdtempSync(join(tmpdir(), "escbus-analytics-"));
  const configPath = join(dataFolder, "escbus.yaml");
  writeFileSync(configPath, JSON.stringify(CONFIG));
  const options = { configPath, dataFolder, host: "127.0.0.1", port: 0, env, log: pino({ level: "error" }) };
  const runtime = await startServices(["analytics", "authorization"], options);
  try {
    const bus = { url: runtime.url, ...callers(runtime.url, env.ESCBUS_SECRET) };
    const browser = await signedIn(bus, "operator:bench");
    const summary = (query: string) => async (): Promise<string> =>
      JSON.stringify((await bus.as("operator:bench").get(`/v1/analytics/summary?${query}`)).body);
    const dashboard = async (): Promise<string> => (await browser.get("/dashboard")).html;
    const startMs = Date.now() - SPAN_MS - DAY_MS / 24;
    const results: AnalyticsGrowth[] = [];
    for (const proposals of sizes) {
      const startedAt = performance.now();
      await fill(runtime.db, results.at(-1)?.proposals ?? 0, proposals, startMs);
      results.push({
        proposals,
        fillS: Math.round((performance.now() - startedAt) / 1000),
        summaryMs: await medianMs(summary("since=7d"), `"proposals":${proposals},`),
        summaryByAgentMs: await medianMs(summary("since=7d&by=agent"), `"proposals":${proposals},`),
        dashboardMs: await medianMs(dashboard, `>${proposals.toLocaleString("en")}<`),
      });
    }
    return results;
  } finally {
    await runtime.stop();
    rmSync(dataFolder, { recursive: true });
    await execute(databaseUrl, `drop database ${new URL(env.DATABASE_URL).pathname.slice(1)}`);
  }
}

if (process.argv[1] === import.meta.filename) {
  const sizes = process.argv.slice(2).map(Number);
  if (!sizes.every((size, index) => Number.isInteger(size) && size > (sizes[index - 1] ?? 0))) {
    throw new Error("Give the sizes as rising whole numbers, such as: 100000 1000000");
  }
  const given = process.env.TEST_DATABASE_URL;
  const server = given ? { url: given, stop: async () => {} } : await startPostgres();
  try {
    console.table(await analyticsGrowth({ databaseUrl: server.url, sizes: sizes.length > 0 ? sizes : undefined }));
  } finally {
    await server.stop();
  }
}
