import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { migrationsOf } from "../platform/bus/tables.js";
import { systemClock } from "../platform/db/clock.js";
import type { Database } from "../platform/db/database.js";
import { migrate } from "../platform/db/migrate.js";
import { openPostgres } from "../platform/db/postgres.js";
import { Seals } from "../platform/keys/seals.js";
import type { BusEvent } from "../schemas/events/envelope.js";
import { derivedId, grantIdOf } from "../schemas/ids.js";
import { Heads } from "../services/audit/head.js";
import { service } from "../services/audit/service.js";
import { append } from "../services/audit/store.js";
import { createDatabase } from "../test/support/servers/postgres.js";

const ROOT = join(import.meta.dirname, "..");
const PROPOSALS_A_BATCH = 250;
const EVENTS_A_PROPOSAL = 3;
const PRINT_PEAK = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)))`;
const log = pino({ enabled: false });

export interface AuditGrowth {
  proposals: number;
  events: number;
  exportMb: number;
  exportEventsPerS: number;
  verifyEventsPerS: number;
  /** Peak resident memory of each process. */
  serverMb: number;
  exportingMb: number;
  verifyingMb: number;
}

/** A permitted call with 400 bytes of arguments: its verdict, its redemption and its outcome. */
function permittedCall(n: number): BusEvent[] {
  const [agent, proposal_id, target] = [`bank-${n % 1000}`, `call-${n}`, `account-${n % 50_000}`];
  const digest = `sha256:${derivedId(n).repeat(2)}`;
  const action = { tool: "send_money", arguments: { recipient: target, amount: 25, subject: "x".repeat(340) } };
  const operation = { kind: "transaction", verb: action.tool, target, amount: { value: "25", currency: "EUR" } };
  const mandate = { id: "banking", version: digest };
  const verdict = { outcome: "permit" as const, clause: "small", mandate, operation, reasons: [] };
  const envelope = { id: derivedId(n), source: "service:authorization", time: new Date().toISOString() };
  const use = { agent, proposal_id, grant_id: grantIdOf(agent, proposal_id), digest, by: `agent:${agent}` };
  const evaluated = { agent, proposal: { id: proposal_id, action }, digest, verdict };
  return [
    { ...envelope, source: "service:gate", name: "action-evaluated", data: evaluated },
    { ...envelope, name: "grant-redeemed", data: { ...use, basis: "mandate" } },
    { ...envelope, name: "outcome-reported", data: { ...use, result: "succeeded", reference: `TX-${n}` } },
  ];
}

async function fill(db: Database, secret: string, from: number, to: number): Promise<void> {
  const heads = new Heads({ seals: new Seals([secret]), clock: systemClock, log });
  for (let n = from; n < to; n += PROPOSALS_A_BATCH) {
    const events = Array.from({ length: Math.min(PROPOSALS_A_BATCH, to - n) }, (_, k) => permittedCall(n + k)).flat();
    await db.transaction(async (tx) => heads.save(tx, append(tx, await heads.lock(tx), events, new Date())));
  }
}

interface Launched {
  stdout: Readable;
  stderr: Readable;
  stop(): void;
  ended: Promise<{ seconds: number; peakMb: number }>;
}

function launch(args: string[], env: NodeJS.ProcessEnv, output: number | "pipe" = "pipe"): Launched {
  const startedAt = performance.now();
  const command = ["--import", PRINT_PEAK, join(ROOT, "dist/cli/escbus.js"), ...args];
  const child = spawn(process.execPath, command, { env, stdio: ["ignore", output, "pipe", "pipe"] });
  const ended = Promise.all([once(child, "exit"), text(child.stdio[3] as Readable)]).then(([[code], peakKb]) => {
    if (code !== 0) throw new Error(`escbus ${args.join(" ")} exited with ${code}`);
    return { seconds: (performance.now() - startedAt) / 1000, peakMb: Math.round(Number(peakKb) / 1024) };
  });
  return { stdout: child.stdout as Readable, stderr: child.stderr as Readable, stop: () => child.kill(), ended };
}

async function addressOf(server: Launched): Promise<string> {
  for await (const line of createInterface({ input: server.stderr })) {
    const url = /listening on (http:[^"]+)/.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error("The audit service did not start");
}

/** Each size has processes of its own, so that a peak belongs to that size alone. Rates include the command's start. */
async function measure(proposals: number, env: NodeJS.ProcessEnv, file: string): Promise<AuditGrowth> {
  const events = proposals * EVENTS_A_PROPOSAL;
  const server = launch(
    ["serve", "audit", "--port", "0", "--config", join(ROOT, "examples/mandates/banking.yaml")],
    env,
  );
  try {
    const clientEnv = { ...env, ESCBUS_URL: await addressOf(server) };
    const output = openSync(file, "w");
    const exported = await launch(["audit", "export", "--as", "auditor:bench"], clientEnv, output).ended;
    closeSync(output);
    const verifying = launch(["audit", "verify", file, "--json"], clientEnv);
    const [verified, answer] = await Promise.all([verifying.ended, text(verifying.stdout)]);
    if (JSON.parse(answer).events !== events) throw new Error(`Expected ${events} verified events: ${answer}`);
    server.stop();
    return {
      proposals,
      events,
      exportMb: Math.round(statSync(file).size / 2 ** 20),
      exportEventsPerS: Math.round(events / exported.seconds),
      verifyEventsPerS: Math.round(events / verified.seconds),
      serverMb: (await server.ended).peakMb,
      exportingMb: exported.peakMb,
      verifyingMb: verified.peakMb,
    };
  } finally {
    server.stop();
  }
}

/** It makes a database of its own on the server at `databaseUrl`, and drops it again. A million proposals need about 6 GB. */
export async function auditGrowth({
  databaseUrl,
  sizes = [100_000, 1_000_000],
}: {
  databaseUrl: string;
  sizes?: number[];
}): Promise<AuditGrowth[]> {
  const env = { DATABASE_URL: await createDatabase(databaseUrl), ESCBUS_SECRET: randomBytes(32).toString("hex") };
  const [db, admin] = await Promise.all([openPostgres(env.DATABASE_URL, { log }), openPostgres(databaseUrl, { log })]);
  const folder = mkdtempSync(join(tmpdir(), "escbus-audit-"));
  try {
    for (const migrations of migrationsOf(service)) await migrate(db, migrations);
    const results: AuditGrowth[] = [];
    for (const size of sizes) {
      await fill(db, env.ESCBUS_SECRET, results.at(-1)?.proposals ?? 0, size);
      results.push(await measure(size, env, join(folder, "audit.jsonl")));
    }
    return results;
  } finally {
    rmSync(folder, { recursive: true });
    await db.close();
    await admin.query(`drop database ${new URL(env.DATABASE_URL).pathname.slice(1)}`).finally(() => admin.close());
  }
}

if (process.argv[1] === import.meta.filename) {
  const databaseUrl = process.env.DATABASE_URL;
  if (!databaseUrl) throw new Error("Set DATABASE_URL to a PostgreSQL server on which a database may be created.");
  const sizes = process.argv.slice(2).map(Number);
  console.table(await auditGrowth({ databaseUrl, sizes: sizes.length > 0 ? sizes : undefined }));
}
