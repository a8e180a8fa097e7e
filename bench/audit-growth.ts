import { equal } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { systemClock } from "../platform/db/clock.js";
import type { Database } from "../platform/db/database.js";
import { openPostgres } from "../platform/db/postgres.js";
import { Seals } from "../platform/keys/seals.js";
import type { BusEvent } from "../schemas/events/envelope.js";
import { derivedId } from "../schemas/ids.js";
import { Heads } from "../services/audit/head.js";
import { append } from "../services/audit/store.js";
import { AMOUNTS, payment } from "./actions.js";
import {
  type ClusterEnv,
  ESCBUS,
  ESCBUS_SECRET,
  type Figures,
  keyOf,
  provision,
  type Stack,
  serve,
  usageOf,
} from "./stack.js";

const SIZES = [100_000, 1_000_000];
const PROPOSALS_A_BATCH = 1000;
const log = pino({ level: "error" });

const PRINT_PEAK = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)))`;

function permitted(n: number): BusEvent {
  const proposal = payment(AMOUNTS.permitted);
  const digest = `sha256:${derivedId(n).repeat(2)}`;
  const operation = { kind: "transaction", verb: "send_money", target: `account-${n % 50_000}` };
  const verdict = { outcome: "permit" as const, mandate: { id: "bench", version: digest }, operation, reasons: [] };
  const data = { agent: `agent-${n % 1000}`, proposal, digest, verdict };
  return { id: proposal.id, source: "service:gate", time: new Date().toISOString(), name: "action-evaluated", data };
}

/** Through the service's own chaining, without the bus. */
async function fill(db: Database, from: number, to: number): Promise<void> {
  const heads = new Heads({ seals: new Seals([ESCBUS_SECRET]), clock: systemClock, log });
  for (let first = from; first < to; first += PROPOSALS_A_BATCH) {
    const events = Array.from({ length: PROPOSALS_A_BATCH }, (_, k) => permitted(first + k));
    await db.transaction(async (tx) => heads.save(tx, append(tx, await heads.lock(tx), events, new Date())));
  }
}

async function command(args: string[], url: string, outputFile: string): Promise<{ seconds: number; peakMb: number }> {
  const [began, output] = [performance.now(), openSync(outputFile, "w")];
  const child = spawn(process.execPath, ["--import", PRINT_PEAK, ESCBUS, "audit", ...args], {
    env: { ESCBUS_URL: url, ESCBUS_KEY: keyOf("auditor", "bench") },
    stdio: ["ignore", output, "ignore", "pipe"],
  });
  const [[code], peakKb] = await Promise.all([once(child, "exit"), text(child.stdio[3] as Readable)]);
  closeSync(output);
  equal(code, 0, `escbus audit ${args[0]} failed`);
  return { seconds: (performance.now() - began) / 1000, peakMb: Number(peakKb) / 1024 };
}

/** Exports and verifies all that is stored. The audit service has a process of its own, so that the peak is the export's. */
async function exportAndVerify(stack: Stack, env: ClusterEnv, stored: number): Promise<Figures> {
  const server = await serve(stack, env, "audit");
  const [file, answer] = [join(stack.folder, "audit.jsonl"), join(stack.folder, "verified.json")];
  const exported = await command(["export"], server.url, file);
  const verified = await command(["verify", file, "--json"], server.url, answer);
  const { events } = JSON.parse(readFileSync(answer, "utf8"));
  equal(events, stored);
  const { peakMb } = usageOf(server);
  await server.kill();
  rmSync(file);
  return {
    "events exported a second": events / exported.seconds,
    "events verified a second": events / verified.seconds,
    "peak memory of the audit service, MB": peakMb,
    "peak memory of the export, MB": exported.peakMb,
    "peak memory of verifying, MB": verified.peakMb,
  };
}

export async function auditGrowth(stack: Stack): Promise<Figures> {
  const env = await provision(stack);
  const db = await openPostgres(env.DATABASE_URL, { log });
  const figures: Figures = {};
  for (const [index, size] of SIZES.entries()) {
    await fill(db, SIZES[index - 1] ?? 0, size);
    for (const [name, value] of Object.entries(await exportAndVerify(stack, env, size)))
      figures[`${size.toLocaleString("en")} proposals: ${name}`] = value;
  }
  await db.close();
  return figures;
}
