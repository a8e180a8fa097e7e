import type { HookInput, HookOutput } from "./protocol.js";

/** The hook works in Claude Code's protocol. This turns another host's events into it, and its answers back. */
interface Translation {
  input(given: HookInput): HookInput;
  output(answer: HookOutput): object;
}

const GEMINI_EVENTS = new Map([
  ["BeforeTool", "PreToolUse"],
  ["AfterTool", "PostToolUse"],
  ["BeforeAgent", "UserPromptSubmit"],
  ["AfterAgent", "Stop"],
]);

/** Gemini CLI gives a call no id, so its events are matched by the call itself. */
export function callId(tool: unknown, input: unknown): string {
  const sorted = Object.entries(input ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  return hash.update(JSON.stringify([tool, sorted])).digest("hex");
}

const gemini: Translation = {
  input(given) {
    const { llmContent, error } = (given.tool_response ?? {}) as { llmContent?: unknown; error?: unknown };
    const exitCode = /\nExit Code: [1-9]\d*\n(?:.*\n)?Process Group PGID: \d+\s*(?:<\/\w+>)?$/;
    const failed = error || (given.tool_name === "run_shell_command" && exitCode.test(String(llmContent).slice(-300)));
    const event = GEMINI_EVENTS.get(given.hook_event_name) ?? given.hook_event_name;
    return {
      ...given,
      hook_event_name: failed ? "PostToolUseFailure" : event,
      tool_use_id: callId(given.tool_name, given.tool_input),
      tool_response: llmContent,
    };
  },
  output({ hookSpecificOutput: specific, ...common }) {
    if (!specific || specific.hookEventName === "PermissionRequest") return common;
    if (specific.hookEventName !== "PreToolUse") {
      return { ...common, hookSpecificOutput: { additionalContext: specific.additionalContext } };
    }
    const { permissionDecision: decision, permissionDecisionReason: reason, updatedInput } = specific;
    return { ...common, decision, reason, ...(updatedInput && { hookSpecificOutput: { tool_input: updatedInput } }) };
  },
};

const codex: Translation = {
  input: (given) => given,
  output(answer) {
    // Codex takes an `allow` only with a changed input, and counts any other as a failed hook.
    const { hookSpecificOutput: specific, ...common } = answer;
    const plainAllow =
      specific?.hookEventName === "PreToolUse" && specific.permissionDecision === "allow" && !specific.updatedInput;
    return plainAllow ? common : answer;
  },
};

const same: Translation = { input: (given) => given, output: (answer) => answer };

export const TRANSLATIONS = { "claude-code": same, codex, gemini };
export type HostName = keyof typeof TRANSLATIONS;
