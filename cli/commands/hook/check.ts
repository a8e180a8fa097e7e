import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { UserError } from "../../../schemas/user-error.js";
import type { Check } from "../doctor/setup.js";
import { HOSTS } from "./hosts.js";
import { OUR_COMMAND, switchThatIsSet } from "./settings.js";

const MANAGED_FOLDER = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

function settingsAt(path: string): Record<string, unknown> {
  return existsSync(path) ? Object(parse(new TextDecoder().decode(readFileSync(path)))) : {};
}

/** Says where the hooks are installed for this user and folder, and fails if a setting switches them off. */
export const hooksCheck: Check = async ({ env }) => {
  const lines = Object.entries(HOSTS).flatMap(([name, host]) => {
    const own = [...new Set([join(host.userFolder(env), host.userFile), resolve(host.projectFile)])];
    const installed = own.filter((path) => OUR_COMMAND.test(JSON.stringify(settingsAt(path).hooks ?? {})));
    if (installed.length === 0) return [];
    const managed = join(MANAGED_FOLDER, "managed-settings.json");
    for (const path of name === "claude-code" ? [...own, resolve(".claude/settings.json"), managed] : own) {
      const settings = settingsAt(path);
      const managedOnly = path === managed && settings.allowManagedHooksOnly === true && "allowManagedHooksOnly";
      const setting = managedOnly || switchThatIsSet(settings);
      if (setting) throw new UserError(`${path} sets ${setting}, so no call of ${host.title} is gated. Remove it.`);
    }
    return [`${host.title} has them in ${installed.join(" and ")}. Nothing is gated with ${host.switchedOffBy}.`];
  });
  if (lines.length === 0) return { status: "skip", detail: "No coding agent here has the hooks." };
  return { status: "ok", detail: lines.join("\n") };
};
