import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { HostName } from "../../../sdk/hooks/hosts.js";

interface Host {
  title: string;
  userFolder(env: NodeJS.ProcessEnv): string;
  userFile: string;
  projectFile: string;
  events: { before: string; after: string[]; stop: string; prompt: string };
  /** A hook's entry in the settings, beyond its command. */
  entry(timeoutSeconds: number, statusMessage?: string): object;
  /** What the user must know, since each of these leaves calls ungated with no warning. */
  switchedOffBy: string;
}

const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

export const HOSTS: Record<HostName, Host> = {
  "claude-code": {
    title: "Claude Code",
    userFolder: (env) => resolve(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude")),
    userFile: "settings.json",
    projectFile: ".claude/settings.local.json",
    events: {
      before: "PreToolUse",
      after: ["PostToolUse", "PostToolUseFailure"],
      stop: "Stop",
      prompt: "UserPromptSubmit",
    },
    entry: (timeout, statusMessage) => ({ timeout, statusMessage }),
    switchedOffBy: "--bare, --safe-mode, disableAllHooks in any settings, or allowManagedHooksOnly in managed ones",
  },
  codex: {
    title: "Codex",
    userFolder: (env) => resolve(env.CODEX_HOME || join(homeOf(env), ".codex")),
    userFile: "hooks.json",
    projectFile: ".codex/hooks.json",
    events: { before: "PreToolUse", after: ["PostToolUse"], stop: "Stop", prompt: "UserPromptSubmit" },
    entry: (timeout, statusMessage) => ({ timeout, statusMessage }),
    switchedOffBy:
      "hooks that you have not yet trusted in Codex's /hooks, features.hooks = false, or allow_managed_hooks_only",
  },
  gemini: {
    title: "Gemini CLI",
    userFolder: (env) => resolve(env.GEMINI_CLI_HOME || homeOf(env), ".gemini"),
    userFile: "settings.json",
    projectFile: ".gemini/settings.json",
    events: { before: "BeforeTool", after: ["AfterTool"], stop: "AfterAgent", prompt: "BeforeAgent" },
    entry: (seconds, name = "escbus") => ({ timeout: seconds * 1000, name }),
    switchedOffBy: "a folder that Gemini CLI does not trust, hooksConfig.enabled: false, or hooksConfig.disabled",
  },
};
