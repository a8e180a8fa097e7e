// From this folder:
//   npx escbus serve &
//   ESCBUS_KEY=$(npx escbus key agent:example) npx tsx main.ts
//   npx escbus inbox --as reviewer:me     # in another terminal; then: npx escbus approve ID --as reviewer:me
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { resolve } = createRequire(import.meta.url);
const escbus = join(dirname(resolve("escalation-bus/package.json")), "dist/cli/escbus.js");
const folder = realpathSync(mkdtempSync(join(tmpdir(), "files-")));
const report = join(folder, "report.md");
const server = [process.execPath, resolve("@modelcontextprotocol/server-filesystem/dist/index.js"), folder];

// The only change to the client: it starts `escbus mcp -- SERVER` in place of SERVER.
const { ESCBUS_URL = "", ESCBUS_KEY = "" } = process.env;
const args = [escbus, "mcp", "--wait", "3600", "--", ...server];
const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { ESCBUS_URL, ESCBUS_KEY } }));

for (const call of [
  { name: "list_directory", arguments: { path: folder } },
  { name: "move_file", arguments: { source: folder, destination: `${folder}-old` } },
  { name: "write_file", arguments: { path: report, content: "All is well." } },
]) {
  const { isError, content } = await client.callTool(call, {
    onprogress: ({ progress, message }) => progress === 0 && console.error(message),
    resetTimeoutOnProgress: true,
  });
  console.log(`${isError ? "refused" : "ran"}: ${call.name}`);
  if (isError) console.error(content);
}

if (existsSync(report)) console.log(`report.md holds: ${readFileSync(report, "utf8")}`);
await client.close();
rmSync(folder, { recursive: true });
