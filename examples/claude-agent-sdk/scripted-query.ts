import { randomUUID } from "node:crypto";
import type { busHooks, HookOutput } from "escalation-bus/claude-agent-sdk";

type Hooks = ReturnType<typeof busHooks>;

const COMMANDS = ["git status", "git push --force", "git push origin fix"];

/** Calls the hooks as the SDK's `query` does, for a model that tries three commands. It runs none of them. */
export async function* query({ options }: { prompt: string; options: { hooks: Hooks } }): AsyncGenerator<string> {
  const session = { session_id: randomUUID(), cwd: process.cwd() };
  const fire = async (event: keyof Hooks, fields: object): Promise<HookOutput | undefined> =>
    options.hooks[event][0]?.hooks[0]({ ...session, hook_event_name: event, ...fields });

  async function attempt(command: string): Promise<string> {
    const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: randomUUID() };
    const answer = (await fire("PreToolUse", call))?.hookSpecificOutput;
    if (answer?.hookEventName !== "PreToolUse") throw new Error("The hook gave no decision.");
    if (answer.permissionDecision === "allow") await fire("PostToolUse", call);
    else console.error(answer.permissionDecisionReason);
    return `${answer.permissionDecision}: ${command}`;
  }

  for (const command of COMMANDS) yield await attempt(command);
  const { reason } = (await fire("Stop", {})) ?? {};
  if (reason) yield await attempt("git push origin fix");
}
