import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

/** Stands in for Claude Code: it runs the hooks of a settings file through a shell, and fails open as the real one does. */
export function host({ settingsPath, cwd, env }) {
  const session = randomUUID();

  async function fire(event, fields) {
    const { command, timeout } = JSON.parse(readFileSync(settingsPath, "utf8")).hooks[event].at(-1).hooks[0];
    const child = spawn("/bin/sh", ["-c", command], { cwd, env, timeout: timeout * 1000 });
    child.stdin
      .on("error", () => {})
      .end(JSON.stringify({ session_id: session, cwd, hook_event_name: event, ...fields }));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code, stderr, output: code === 0 && stdout ? JSON.parse(stdout) : {} };
  }

  return {
    /** Gives `{ ran: input }` or `{ blocked: reason }`. */
    async call(tool_name, tool_input) {
      const call = { tool_name, tool_input, tool_use_id: `toolu_${randomUUID()}` };
      const { code, stderr, output } = await fire("PreToolUse", call);
      const { permissionDecision, permissionDecisionReason, updatedInput } = output.hookSpecificOutput ?? {};
      if (code === 2) return { blocked: stderr };
      if (permissionDecision === "deny") return { blocked: permissionDecisionReason };
      await fire("PostToolUse", { ...call, tool_response: {} });
      return { ran: updatedInput ?? tool_input };
    },

    /** Gives the reason to go on, if a hook has one. */
    async stop(stop_hook_active = false) {
      const { code, stderr, output } = await fire("Stop", { stop_hook_active });
      if (code === 2) return stderr;
      return output.decision === "block" ? output.reason : undefined;
    },
  };
}
