import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { startBus } from "../support/bus.js";
import { escbus, ROOT } from "../support/cli.js";

it.each([
  ["claude-agent-sdk", ["allow: git status", "deny: git push --force", "allow: git push origin fix"]],
  ["mcp", ["ran: list_directory", "refused: move_file", "ran: write_file", "report.md holds: All is well."]],
])("the %s example permits one call, denies one, and waits for a person on one", async (name, lines) => {
  const folder = join(ROOT, "examples", name);
  const config = readFileSync(join(folder, "escbus.yaml"), "utf8");
  const bus = await startBus({ config, services: ["gate", "router", "authorization"] });
  const HOME = mkdtempSync(join(tmpdir(), "escbus-home-"));
  onTestFinished(() => bus.stop().then(() => rmSync(HOME, { recursive: true })));

  const env = { HOME, ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("agent:example") };
  const running = escbus([join(folder, "main.ts")], { entry: join(ROOT, "node_modules/tsx/dist/cli.mjs"), env });
  const waiting = async () => (await bus.as("agent:example").get("/v1/proposals?status=pending")).body.items[0];
  await bus.as("reviewer:me").vote(await vi.waitUntil(waiting, 40_000), "approve");
  const { code, stdout } = await running;
  expect([code, stdout.trim().split("\n")]).toEqual([0, lines]);
});
