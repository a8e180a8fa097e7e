import { equal } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type ClusterEnv, ESCBUS, type Figures, keyOf, type Stack, serve, usageOf } from "./stack.js";

const PRINT_PEAK = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)))`;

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
export async function auditExport(stack: Stack, env: ClusterEnv): Promise<Figures> {
  const server = await serve(stack, env, "audit");
  const [file, answer] = [join(stack.folder, "audit.jsonl"), join(stack.folder, "verified.json")];
  const exported = await command(["export"], server.url, file);
  const verified = await command(["verify", file, "--json"], server.url, answer);
  const { events } = JSON.parse(readFileSync(answer, "utf8"));
  const { peakMb } = usageOf(server);
  await server.kill();
  rmSync(file);
  return {
    "audit events": events,
    "events exported a second": events / exported.seconds,
    "events verified a second": events / verified.seconds,
    "peak memory of the audit service, MB": peakMb,
    "peak memory of the export, MB": exported.peakMb,
    "peak memory of verifying, MB": verified.peakMb,
  };
}
