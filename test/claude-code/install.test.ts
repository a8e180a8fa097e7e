import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from "vitest";
import { hooksCheck } from "../../cli/commands/hook/check.js";
import { ESCBUS, escbus } from "../support/cli.js";
import { host } from "./host.mjs";
import { unusableBuses } from "./unusable-buses.js";

const KEY = "agent:claude-1.00000000.1.abcdef";
const THEIRS = {
  model: "opus",
  hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "./lint.sh" }] }] },
  permissions: { deny: ["Read(./ключи/**)"] },
};
let buses, home, project, settingsPath;
beforeAll(async () => {
  buses = await unusableBuses();
});
afterAll(() => buses.stop());
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "escbus dana's $HOME-"));
  project = join(home, "project");
  settingsPath = join(home, ".claude", "settings.json");
  for (const folder of [project, join(home, ".claude")]) mkdirSync(folder);
});
afterEach(() => rmSync(home, { recursive: true }));

const hook = (args, env) =>
  escbus(["hook", ...args], {
    cwd: project,
    env: { HOME: home, ESCBUS_KEY: KEY, ESCBUS_URL: buses.urls.stranger, ...env },
  });
const read = (path = settingsPath) => readFileSync(path, "utf8");
const keyFiles = () => readdirSync(join(home, ".claude", "escbus")).filter((name) => name.endsWith(".key"));
const session = () => host({ settingsPath, cwd: project, env: { HOME: home } });

it.each([
  ["two spaces", `${JSON.stringify(THEIRS, null, 2)}\n`],
  ["tabs and CRLF", JSON.stringify(THEIRS, null, "\t").replaceAll("\n", "\r\n")],
  ["four spaces and no hooks", JSON.stringify({ model: "opus" }, null, 4)],
])("installs once however often it is run, and undoes to the byte: %s", async (_, original) => {
  writeFileSync(settingsPath, original);
  await hook(["install"]);
  await hook(["install", "--wait", "5", "--stop-wait", "100"]);
  const { hooks } = JSON.parse(read());
  const ours = Object.entries(hooks).flatMap(([event, groups]) =>
    groups.filter((group) => group.hooks[0].timeout).map((group) => [event, group.matcher, group.hooks[0].timeout]),
  );
  expect(ours).toEqual([
    ["PreToolUse", "*", 35],
    ["PostToolUse", "*", 30],
    ["PostToolUseFailure", "*", 30],
    ["Stop", undefined, 130],
  ]);
  expect((await hook(["uninstall"])).code).toBe(0);
  expect(read()).toBe(original);
  expect(keyFiles()).toEqual([]);
});

it("adds the user's prompts for a host key, and names what switches hooks off, as doctor does", async () => {
  const { stderr } = await hook(["install"], { ESCBUS_HOST_KEY: "host:laptop.00000000.1.abcdef" });
  expect(stderr).toMatch(/--bare, --safe-mode.*allowManagedHooksOnly/);
  expect(JSON.parse(read()).hooks.UserPromptSubmit[0].hooks[0].command).toContain("--host-key-file");
  const check = () => hooksCheck({ env: { HOME: home } });
  expect(await check()).toEqual({ status: "ok", detail: expect.stringContaining("--safe-mode") });
  writeFileSync(settingsPath, JSON.stringify({ ...JSON.parse(read()), disableAllHooks: true }));
  await expect(check()).rejects.toThrow("sets disableAllHooks");
  await hook(["uninstall"]);
  expect(keyFiles()).toEqual([]);
});

it("keeps a hook that was put beside ours", async () => {
  await hook(["install"]);
  const settings = JSON.parse(read());
  settings.hooks.Stop[0].hooks.push({ type: "command", command: "say done" });
  writeFileSync(settingsPath, JSON.stringify(settings));
  await hook(["uninstall"]);
  expect(JSON.parse(read())).toEqual({ hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } });
});

it("reads a file with a BOM through a link, and keeps the link and the file's mode", async () => {
  const target = join(home, "dotfiles.json");
  writeFileSync(target, `\ufeff${JSON.stringify(THEIRS)}`, { mode: 0o600 });
  symlinkSync(target, settingsPath);
  await hook(["install"]);
  expect(JSON.parse(read(target)).hooks.PreToolUse).toEqual([THEIRS.hooks.PreToolUse[0], expect.anything()]);
  expect([lstatSync(settingsPath).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o600]);
});

it("keeps the key out of the project, in a file that only its owner reads", async () => {
  await hook(["install", "--project"]);
  expect(readdirSync(project, { recursive: true })).toEqual([".claude", ".claude/settings.local.json"]);
  expect(read(join(project, ".claude/settings.local.json"))).not.toContain(KEY);
  const keyPath = join(home, ".claude", "escbus", keyFiles()[0]);
  expect([read(keyPath), statSync(keyPath).mode & 0o777]).toEqual([`${KEY}\n`, 0o600]);
});

it.each([
  ["settings that don't parse", '{ "model": "opus", }', {}, "is not valid as settings"],
  ["hooks of another shape", '{ "hooks": { "Stop": "say done" } }', {}, "hooks.Stop"],
  ["settings that switch hooks off", '{ "disableAllHooks": true }', {}, "disableAllHooks"],
  ["a reviewer's key", "{}", { ESCBUS_KEY: "reviewer:me.00000000.1.abcdef" }, "needs an agent's key"],
  ["no key", "{}", { ESCBUS_KEY: "" }, "--as agent:NAME"],
])("refuses %s, and changes nothing", async (_, original, env, cause) => {
  writeFileSync(settingsPath, original);
  expect(await hook(["install"], env)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
  expect([read(), readdirSync(join(home, ".claude"))]).toEqual([original, ["settings.json"]]);
});

it("writes a command that works from a home with spaces and quotes, with no PATH", async () => {
  await hook(["install"]);
  expect(await session().call("Bash", { command: "ls" })).toEqual({
    blocked: expect.stringContaining("not as a bus does"),
  });
});

it.each([
  ["Node", process.execPath],
  ["the script", ESCBUS],
])("blocks calls, and still lets the session stop, once %s has moved", async (_, path) => {
  await hook(["install"]);
  writeFileSync(settingsPath, read().replaceAll(path, `${path}-moved`));
  expect(await session().call("Bash", { command: "ls" })).toEqual({
    blocked: expect.stringContaining("could not start"),
  });
  expect(await session().stop()).toBeUndefined();
});
