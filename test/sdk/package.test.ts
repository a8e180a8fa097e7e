import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, it } from "vitest";
import { escbus, ROOT } from "../support/cli.js";
import { KNOWN, runNarrowed, useBank } from "./bank.js";

const bank = useBank();
const sent = (amount) => `Sent ${amount} EUR to ${KNOWN}.`;
const read = (...path) => readFileSync(join(...path), "utf8");
const npm = (cwd, ...args) => promisify(execFile)("npm", args, { cwd });
let tarball;
let alone;

/** A new project that has installed the client, and holds these examples with their imports pointed at it. */
async function project(packages, examples) {
  const folder = mkdtempSync(join(process.env.TEST_SCRATCH, "agent-"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await npm(folder, "install", "--no-audit", "--no-fund", "--prefer-offline", tarball, ...packages);
  for (const example of examples) {
    const text = read(ROOT, "examples", example).replaceAll('from "escalation-bus', "$&-client");
    writeFileSync(join(folder, example.split("/").at(-1)), text);
  }
  return folder;
}

const typeCheck = (cwd, ...args) =>
  escbus(["--strict", "--noEmit", "--module", "nodenext", ...args], {
    cwd,
    entry: join(ROOT, "node_modules/typescript/bin/tsc"),
  });

beforeAll(async () => {
  await npm(ROOT, "pack", "./sdk", "--pack-destination", process.env.TEST_SCRATCH);
  const { name, version } = JSON.parse(read(ROOT, "sdk/package.json"));
  tarball = join(process.env.TEST_SCRATCH, `${name}-${version}.tgz`);
  alone = await project([], ["guard/pay-bills.ts"]);
});

it("has the version, the exports and the peers of escalation-bus, and kafkajs as a peer too", () => {
  const [bus, client] = ["package.json", "sdk/package.json"].map((file) => JSON.parse(read(ROOT, file)));
  expect([client.version, client.engines, client.exports]).toEqual([bus.version, bus.engines, bus.exports]);
  expect(client.peerDependencies).toEqual({ ...bus.peerDependencies, kafkajs: `^${bus.dependencies.kafkajs}` });
});

it("installs as one package of under 2 MB", () => {
  const modules = join(alone, "node_modules");
  expect(readdirSync(modules).filter((name) => !name.startsWith("."))).toEqual(["escalation-bus-client"]);
  const blocks = readdirSync(modules, { recursive: true }).map((file) => statSync(join(modules, file)).blocks);
  expect(blocks.reduce((sum, count) => sum + count) * 512).toBeLessThan(2_000_000);
});

it("imports only its own files, Node's modules and its peers", () => {
  const folder = join(alone, "node_modules/escalation-bus-client");
  const peers = Object.keys(JSON.parse(read(folder, "package.json")).peerDependencies);
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".js"));
  expect(files).toContain("dist/sdk/kafka.js");
  const missing = files.flatMap((file) =>
    [...read(folder, file).matchAll(/(?:from |import\()"([^"]+)"/g)]
      .map(([, name]) => (name.startsWith(".") ? join(file, "..", name) : name))
      .filter((name) => !name.startsWith("node:") && !files.includes(name))
      .filter((name) => !peers.some((peer) => `${name}/`.startsWith(`${peer}/`))),
  );
  expect(missing).toEqual([]);
});

it("runs an agent against a bus, with nothing else installed", async () => {
  expect(await runNarrowed(bank, join(alone, "pay-bills.ts"))).toEqual([sent(40), sent(200)]);
});

it("has exact types that pass a strict check of every file, with nothing else installed", async () => {
  writeFileSync(
    join(alone, "types.ts"),
    `import { Client, type ProposalState } from "escalation-bus-client";
    export * from "escalation-bus-client/claude-agent-sdk";
    const state: ProposalState = await new Client().propose({ action: { tool: "pay", arguments: {} } });
    export const outcome: "permit" | "deny" | "escalate" = state.verdict.outcome;
    // @ts-expect-error There is no such status.
    state.status = "paid";
    // @ts-expect-error A tool's name is text.
    await new Client().propose({ action: { tool: 1, arguments: {} } });`,
  );
  expect(await typeCheck(alone, "pay-bills.ts", "types.ts")).toEqual({ code: 0, stdout: "", stderr: "" });
});

// The other tests use version 6, because version 7 would add engine warnings to every `npm ci` on Node 20.
it("installs beside ai 7, and gates its tools", { timeout: 120_000 }, async () => {
  const folder = await project(["ai@7", "zod@4"], ["vercel-ai/agent.ts", "vercel-ai/scripted-model.ts"]);
  expect(await runNarrowed(bank, join(folder, "agent.ts"))).toEqual([sent(200), "Done."]);
  writeFileSync(
    join(folder, "types.ts"),
    `import { guardTools } from "escalation-bus-client/vercel-ai";
    guardTools({}, { details: (_, { toolCallId }) => ({ run: toolCallId }) });
    // @ts-expect-error The context has no such field.
    guardTools({}, { details: (_, { callId }) => ({ run: callId }) });`,
  );
  // The declarations of ai itself need packages that it doesn't install.
  expect(await typeCheck(folder, "--skipLibCheck", "agent.ts", "types.ts")).toMatchObject({ code: 0, stdout: "" });
});
