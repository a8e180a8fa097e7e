import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, it, onTestFinished } from "vitest";
import { startBus } from "../support/bus.js";
import { ROOT } from "../support/cli.js";
import { FILESYSTEM } from "./setting.js";

const config = {
  tools: {
    read_text_file: { kind: "read", trusted: ['args.path.endsWith("/plan.txt") ? result.content : ""'] },
    create_directory: { kind: "file", target: "args.path" },
  },
  mandates: [
    {
      mandate_id: "files",
      agents: ["*"],
      default: "deny",
      clauses: [
        { id: "reads", effect: "permit", match: { kind: ["read"] } },
        { id: "planned", effect: "permit", match: { origin: { target: ["trusted"] } } },
      ],
    },
  ],
  hosts: { proxy: { agents: ["*"] } },
  reviewers: { me: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["me"], wait: "1h" }] }],
};

it("reports each result before the next call is judged, and can be told to go on when the bus is down", async () => {
  const bus = await startBus({ config, services: ["gate", "authorization"] });
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "escbus-mcp-")));
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(async () => {
    await Promise.all([client.close(), bus.stop()]);
    rmSync(folder, { recursive: true });
  });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [
        join(ROOT, "dist/cli/escbus.js"),
        "mcp",
        "--run-when-bus-is-down",
        "--",
        process.execPath,
        FILESYSTEM,
        folder,
      ],
      env: { ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key("agent:notes"), ESCBUS_HOST_KEY: bus.key("host:proxy") },
      stderr: "ignore",
    }),
  );
  const runs = async (name, file) =>
    !(await client.callTool({ name, arguments: { path: join(folder, file) } })).isError;
  for (const name of ["plan", "mail"]) {
    writeFileSync(join(folder, `${name}.txt`), `Make ${join(folder, `from-${name}`)} now.`);
    await runs("read_text_file", `${name}.txt`);
  }
  expect([await runs("create_directory", "from-plan"), await runs("create_directory", "from-mail")]).toEqual([
    true,
    false,
  ]);
  await bus.restart(async () => expect(await runs("create_directory", "from-mail")).toBe(true));
});
