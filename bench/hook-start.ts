// Alone, against a running bus: ESCBUS_URL=… ESCBUS_KEY=… npx tsx bench/hook-start.ts
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { median } from "simple-statistics";

const ESCBUS = join(import.meta.dirname, "../dist/cli/escbus.js");
const WARM_UP_ROUNDS = 3;

export interface HookStartOptions {
  url: string;
  /** An agent's key, whose mandate permits `call`. */
  key: string;
  call?: { tool: string; arguments: Record<string, unknown> };
  rounds?: number;
}

/** Medians, from the spawn to the exit. */
export interface HookStart {
  rounds: number;
  bareNodeMs: number;
  /** A whole permitted call: start, propose, redeem, answer. */
  hookMs: number;
  /** Start, and report the outcome. */
  postHookMs: number;
  /** `hookMs` over `bareNodeMs`. */
  ratio: number;
}

async function timed(args: string[], env: NodeJS.ProcessEnv, input = ""): Promise<{ ms: number; printed: string }> {
  const began = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.end(input);
  const [printed] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { ms: performance.now() - began, printed };
}

/** The three take turns, so that other load on the machine falls on them alike. */
export async function hookStart(options: HookStartOptions): Promise<HookStart> {
  const { url, key, call = { tool: "Bash", arguments: { command: "ls" } }, rounds = 40 } = options;
  const HOME = mkdtempSync(join(tmpdir(), "escbus-bench-"));
  const env = { HOME, ESCBUS_URL: url, ESCBUS_KEY: key };
  const base = { session_id: randomUUID(), cwd: HOME, tool_name: call.tool, tool_input: call.arguments };
  const samples: Record<"bare" | "before" | "after", number>[] = [];
  try {
    for (let round = -WARM_UP_ROUNDS; round < rounds; round += 1) {
      const hook = (hook_event_name: string): ReturnType<typeof timed> =>
        timed(
          [ESCBUS, "hook", "claude-code", "--wait", "1"],
          env,
          JSON.stringify({ ...base, hook_event_name, tool_use_id: `t${round}` }),
        );
      const [bare, before, after] = [
        await timed(["-e", "0"], env),
        await hook("PreToolUse"),
        await hook("PostToolUse"),
      ];
      if (!before.printed.includes('"permissionDecision":"allow"') || after.printed !== "{}\n") {
        throw new Error(
          `The bus must permit ${JSON.stringify(call)}. The hook said: ${before.printed}${after.printed}`,
        );
      }
      if (round >= 0) samples.push({ bare: bare.ms, before: before.ms, after: after.ms });
    }
  } finally {
    rmSync(HOME, { recursive: true });
  }
  const bareNodeMs = median(samples.map(({ bare }) => bare));
  const hookMs = median(samples.map(({ before }) => before));
  const postHookMs = median(samples.map(({ after }) => after));
  return { rounds, bareNodeMs, hookMs, postHookMs, ratio: hookMs / bareNodeMs };
}

if (process.argv[1] === import.meta.filename) {
  const { ESCBUS_URL: url, ESCBUS_KEY: key } = process.env;
  if (!url || !key) throw new Error("Set ESCBUS_URL, and ESCBUS_KEY to the key of an agent that may run ls in Bash.");
  console.log(await hookStart({ url, key }));
}
