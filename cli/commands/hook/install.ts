import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { derivedId } from "../../../schemas/ids.js";
import { UserError } from "../../../schemas/user-error.js";
import { HOST_MARGIN_SECONDS } from "../../../sdk/hooks/waits.js";
import { type ConnectionOptions, connect } from "../../connection.js";
import { type HookGroup, SettingsFile } from "./settings.js";

const COULD_NOT_START =
  "This call did not run: the escbus hook could not start. Tell the user to run escbus hook install again.";

export interface Scope {
  project?: boolean;
}

export interface InstallOptions extends ConnectionOptions, Scope {
  wait: number;
  stopWait: number;
}

/** The key never goes into a settings file or a project, where it could be committed. */
function pathsFor({ project }: Scope): { settingsPath: string; keyPath: string } {
  const userFolder = resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"));
  const settingsPath = project ? resolve(".claude", "settings.local.json") : join(userFolder, "settings.json");
  return { settingsPath, keyPath: join(userFolder, "escbus", `${derivedId(settingsPath)}.key`) };
}

function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function hookGroups({ url, wait, stopWait }: InstallOptions, keyPath: string): Record<string, HookGroup> {
  const script = fileURLToPath(new URL("../../escbus.js", import.meta.url));
  const start = [process.execPath, script, "hook", "claude-code", "--url", url, "--key-file", keyPath];
  const hook = (seconds: number): { type: "command"; command: string; timeout: number } => ({
    type: "command",
    command: [...start, "--wait", String(seconds)].map(shellWord).join(" "),
    timeout: seconds + HOST_MARGIN_SECONDS,
  });
  // Claude Code runs the call after any exit code but 2. On Stop, that code would keep the session going for ever.
  const command = `${hook(wait).command} || { echo ${shellWord(COULD_NOT_START)} >&2; exit 2; }`;
  return {
    PreToolUse: { matcher: "*", hooks: [{ ...hook(wait), command, onFailure: "block" }] },
    PostToolUse: { matcher: "*", hooks: [hook(0)] },
    PostToolUseFailure: { matcher: "*", hooks: [hook(0)] },
    Stop: { hooks: [{ ...hook(stopWait), statusMessage: "Waiting for any open escalation to be decided" }] },
  };
}

function editSettings(path: string, edit: (settings: SettingsFile) => void): void {
  try {
    edit(new SettingsFile(path));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UserError(`${path} could not be changed (${error.message}). Mend that, and run this again.`);
  }
}

export function install(options: InstallOptions): void {
  const { key } = connect(options, "agent");
  if (!key.startsWith("agent:")) {
    throw new UserError("The hook needs an agent's key, since the agent can read it: add --as agent:NAME.");
  }
  const { settingsPath, keyPath } = pathsFor(options);
  editSettings(settingsPath, (settings) => {
    if (settings.switchesHooksOff) {
      throw new UserError(
        `${settingsPath} sets disableAllHooks, so no call would be gated. Remove that setting first.`,
      );
    }
    settings.removeOurs();
    for (const [event, group] of Object.entries(hookGroups(options, keyPath))) settings.add(event, group);
    mkdirSync(dirname(keyPath), { recursive: true, mode: 0o700 });
    writeFileSync(join(dirname(keyPath), ".gitignore"), "*\n");
    writeFileSync(keyPath, `${key}\n`, { mode: 0o600 });
    settings.save();
  });
  console.error(`Added the hooks to ${settingsPath}, with the key in ${keyPath}.`);
  console.error(
    `Every tool call now needs the bus at ${options.url}. Restart Claude Code to be sure that it has them.`,
  );
}

export function uninstall(scope: Scope): void {
  const { settingsPath, keyPath } = pathsFor(scope);
  editSettings(settingsPath, (settings) => {
    const removed = settings.removeOurs();
    if (removed > 0) settings.save();
    rmSync(keyPath, { force: true });
    console.error(removed > 0 ? `Removed the hooks from ${settingsPath}.` : `${settingsPath} has no escbus hooks.`);
  });
}
