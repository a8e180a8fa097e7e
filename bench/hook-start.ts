import { equal, match } from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { median } from "simple-statistics";
import { ESCBUS, type Figures, keyOf, provision, type Stack, serve } from "./stack.js";

const ROUNDS = 40;
const WARM_UP_ROUNDS = 3;

async function timed(args: string[], env: NodeJS.ProcessEnv, input = ""): Promise<{ ms: number; printed: string }> {
  const began = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.end(input);
  const [printed] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { ms: performance.now() - began, printed };
}

/** The three take turns, so that other load on the machine falls on them alike. */
export async function hookStart(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  const env = { HOME: stack.folder, ESCBUS_URL: bus.url, ESCBUS_KEY: keyOf("agent", "coder") };
  const base = { session_id: randomUUID(), cwd: stack.folder, tool_name: "Bash", tool_input: { command: "ls" } };
  const samples: Record<"bare" | "before" | "after", number>[] = [];
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round += 1) {
    const hook = (hook_event_name: string): ReturnType<typeof timed> =>
      timed(
        [ESCBUS, "hook", "claude-code", "--wait", "1"],
        env,
        JSON.stringify({ ...base, hook_event_name, tool_use_id: `t${round}` }),
      );
    const [bare, before, after] = [await timed(["-e", "0"], env), await hook("PreToolUse"), await hook("PostToolUse")];
    match(before.printed, /"permissionDecision":"allow"/);
    equal(after.printed, "{}\n");
    if (round >= 0) samples.push({ bare: bare.ms, before: before.ms, after: after.ms });
  }
  await bus.kill();
  const ms = (name: "bare" | "before" | "after"): number => median(samples.map((sample) => sample[name]));
  return {
    "Bare Node, from spawn to exit, ms": ms("bare"),
    "The hook before a permitted call, ms": ms("before"),
    "The hook after it, ms": ms("after"),
    "The hook before a call, over bare Node": ms("before") / ms("bare"),
  };
}
