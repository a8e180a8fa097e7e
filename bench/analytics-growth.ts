import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { median } from "simple-statistics";
import type { Database } from "../platform/db/database.js";
import type { BusEvent } from "../schemas/events/envelope.js";
import type { Reads } from "../services/analytics/counting/batch.js";
import { DAY_MS } from "../services/analytics/counting/buckets.js";
import { ingest } from "../services/analytics/ingest.js";
import { startServices } from "../services/main.js";
import { CONFIG, call, eventsOf, pay } from "../test/analytics/history.js";
import { signedIn } from "../test/inbox/visitor.js";
import { callers } from "../test/support/callers.js";
import { createDatabase } from "../test/support/servers/postgres.js";
import { ESCBUS_SECRET, type Figures, type Stack } from "./stack.js";

const SIZES = [100_000, 1_000_000];
/** Every size fills the same days, all inside the dashboard's default week, so each answer covers all that is stored. */
const SPAN_MS = 6 * DAY_MS;
const AGENTS = 53;
const PROPOSALS_A_RUN = 20;
const PROPOSALS_A_BATCH = 5000;
const WARM_UPS = 10;
const TIMED = 21;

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
  return median(times.slice(WARM_UPS));
}

export async function analyticsGrowth({ postgresUrl, folder }: Stack): Promise<Figures> {
  const env = { DATABASE_URL: await createDatabase(postgresUrl), ESCBUS_SECRET };
  const configPath = join(folder, "analytics.yaml");
  writeFileSync(configPath, JSON.stringify(CONFIG));
  const options = { configPath, dataFolder: folder, host: "127.0.0.1", port: 0, env, log: pino({ level: "error" }) };
  const runtime = await startServices(["analytics", "authorization"], options);
  try {
    const bus = { url: runtime.url, ...callers(runtime.url, ESCBUS_SECRET) };
    const browser = await signedIn(bus, "operator:bench");
    const summary = (query: string) => async (): Promise<string> =>
      JSON.stringify((await bus.as("operator:bench").get(`/v1/analytics/summary?${query}`)).body);
    const dashboard = async (): Promise<string> => (await browser.get("/dashboard")).html;
    const startMs = Date.now() - SPAN_MS - DAY_MS / 24;
    const figures: Figures = {};
    for (const [index, proposals] of SIZES.entries()) {
      await fill(runtime.db, SIZES[index - 1] ?? 0, proposals, startMs);
      const [size, total] = [proposals.toLocaleString("en"), `"proposals":${proposals},`];
      figures[`${size} proposals: the summary, ms`] = await medianMs(summary("since=7d"), total);
      figures[`${size} proposals: the summary by agent, ms`] = await medianMs(summary("since=7d&by=agent"), total);
      figures[`${size} proposals: the dashboard, ms`] = await medianMs(dashboard, `>${size}<`);
    }
    return figures;
  } finally {
    await runtime.stop();
  }
}
