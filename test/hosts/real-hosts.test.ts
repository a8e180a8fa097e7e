import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available } from "../support/servers/index.js";
import { HOSTS, machine } from "./machine.js";

const shell = { kind: "process", shell: "args.command", narrowable: { command: ["mkdir wide", "mkdir narrow"] } };
const clauses = [
  { id: "no-pipes", effect: "deny", match: { command: ["mkfifo"] } },
  { id: "touching", effect: "permit", match: { command: ["touch"] } },
  { id: "files", effect: "permit", match: { kind: ["file"] } },
];
const config = {
  tools: { Bash: shell, run_shell_command: shell, Write: { kind: "file", target: "args.file_path" } },
  mandates: [
    { mandate_id: "coding", agents: ["agent-*"], default: "escalate", clauses },
    { mandate_id: "watching", agents: ["watched"], mode: "watch", default: "escalate", clauses },
  ],
  reviewers: { me: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["me"], wait: "1h" }] }],
};

describe.skipIf(!available("coding-agents"))("the real", () => {
  let bus;
  beforeAll(async () => {
    bus = await startBus({ config, services: ["gate", "router", "authorization"] });
  });
  afterAll(() => bus?.stop());

  async function installed(name, agent) {
    const host = machine(name, bus.url);
    onTestFinished(() => host.remove());
    const env = { HOME: host.HOME, ESCBUS_URL: bus.url, ESCBUS_KEY: bus.key(`agent:${agent}`) };
    expect((await escbus(["hook", "install", name, "--wait", "2"], { env })).code).toBe(0);
    return { ...host, has: (file) => existsSync(join(host.project, file)) };
  }
  const pending = (agent) =>
    vi.waitUntil(
      async () => (await bus.as(`agent:${agent}`).get("/v1/proposals?status=pending")).body.items[0],
      30_000,
    );
  const outcomes = async (agent) =>
    (await bus.events("outcome-reported")).filter(({ data }) => data.agent === agent).map(({ data }) => data);

  it.each(Object.keys(HOSTS))(
    "%s runs a permitted call, waits for a person, and runs nothing that is denied or while the bus is stopped",
    async (name) => {
      const agent = `agent-${name}`;
      const { run, has, project } = await installed(name, agent);
      const { shell } = HOSTS[name];
      const me = bus.as("reviewer:me");

      async function* work() {
        yield shell("touch permitted");
        expect(has("permitted")).toBe(true);

        expect(yield shell("mkfifo denied")).toContain("It was denied");

        expect(yield shell("mkdir approved")).toContain("It is waiting for a person");
        expect(has("approved")).toBe(false);
        await me.vote(await pending(agent), "approve");
        expect(yield { say: "I will wait." }).toContain("approved by me");
        yield shell("mkdir approved");
        expect(has("approved")).toBe(true);

        yield shell("mkdir wide");
        const state = await pending(agent);
        const tool = name === "gemini" ? "run_shell_command" : "Bash";
        await me.vote(state, "narrow", { action: { tool, arguments: { command: "mkdir narrow" }, cwd: project } });
        await bus.as(`agent:${agent}`).decided(state);
        yield shell("mkdir wide");
        expect([has("wide"), has("narrow")]).toEqual([false, true]);

        const [stopped, resumed] = [signal(), signal()];
        const restarted = bus.restart(() => stopped.send() ?? resumed.received);
        await stopped.received;
        const told = yield shell("touch unjudged");
        resumed.send();
        await restarted;
        expect(told).toContain("No bus answers");
      }
      await run("Do the chores.", { chores: work() });

      expect(["denied", "unjudged"].filter(has)).toEqual([]);
      expect((await outcomes(agent)).map(({ result }) => result)).toEqual(["succeeded", "succeeded", "succeeded"]);
    },
    180_000,
  );

  it("Claude Code writes a large file, and a write that it refuses is shown as not run", async () => {
    const { run, has, project } = await installed("claude-code", "agent-writer");
    const write = (file, content) => ({ tool: "Write", input: { file_path: join(project, file), content } });
    async function* work() {
      yield write(".husky/pre-commit", "x");
      yield write("large.txt", "word\n".repeat(120_000));
    }
    await run("Do the chores.", { chores: work() });
    expect([has(".husky"), readFileSync(join(project, "large.txt")).length]).toEqual([false, 600_000]);
    expect(await outcomes("agent-writer")).toMatchObject([
      { result: "succeeded" },
      { result: "failed", detail: expect.stringMatching(/^Nothing ran/) },
    ]);
  });

  it("Claude Code still asks for itself about a watched call", async () => {
    const { run, has } = await installed("claude-code", "watched");
    async function* work() {
      yield HOSTS["claude-code"].shell("touch unasked");
    }
    await run("Do the chores.", { chores: work() });
    expect(has("unasked")).toBe(false);
    expect((await bus.as("agent:watched").get("/v1/proposals")).body.items).toMatchObject([{ status: "permitted" }]);
  });
});

function signal() {
  let send;
  const received = new Promise((resolve) => (send = resolve));
  return { send, received };
}
