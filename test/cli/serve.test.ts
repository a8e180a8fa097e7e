import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { escalationIdOf } from "../../schemas/ids.js";
import { TEST_SECRET } from "../support/bus.js";
import { escbus, ROOT, serveProcess } from "../support/cli.js";
import { freePort, freshDatabaseUrl, freshDataFolder, kafkaBrokers } from "../support/servers/index.js";

let cwd, server;

async function workspace() {
  const folder = await freshDataFolder();
  copyFileSync(join(ROOT, "cli/templates/demo.yaml"), join(folder, "escbus.yaml"));
  return folder;
}

beforeAll(async () => {
  cwd = await workspace();
  server = await serveProcess(["--data", "."], { cwd });
});
afterAll(() => server.stop());

describe("a start that can't work says why in one line", () => {
  async function refusal(args, options) {
    const { code, stderr } = await escbus(["serve", "--data", ".", ...args], options);
    expect(code).toBe(1);
    expect(stderr.trim().split("\n")).toHaveLength(1);
    return stderr;
  }
  const clusterOn = async (KAFKA_BROKERS, context) => ({
    ...{ KAFKA_BROKERS, KAFKA_TOPIC_PREFIX: "absent.", ESCBUS_SECRET: TEST_SECRET },
    DATABASE_URL: await freshDatabaseUrl(context),
  });

  it("on a data folder that another serves", async () => {
    expect(await refusal(["--port", "0"], { cwd })).toMatch(/stop it/i);
  });

  it("on a port in use", async () => {
    expect(await refusal(["--port", new URL(server.url).port], { cwd: await workspace() })).toMatch(/in use.*--port/);
  });

  it("with a broker that doesn't answer", async (context) => {
    const env = await clusterOn(`127.0.0.1:${await freePort()}`, context);
    expect(await refusal(["--port", "0"], { cwd, env })).toContain("KAFKA_BROKERS");
  });

  it("with no topics", async (context) => {
    const env = await clusterOn(await kafkaBrokers(context), context);
    expect(await refusal(["--port", "0"], { cwd, env })).toMatch(/no topic absent\..*escbus provision/);
  });

  it("with a broken configuration", async () => {
    const folder = await workspace();
    const route = "{ id: all, tiers: [{ reviewers: [dana], wait: 1h }] }";
    writeFileSync(
      join(folder, "escbus.yaml"),
      `mandates: []\nreviewers: { dana: {} }\nroutes: [${route}]\nsetings: {}\n`,
    );
    const { code, stderr } = await escbus(["serve", "--data", ".", "--port", "0"], { cwd: folder });
    expect(code).toBe(1);
    expect(stderr).toMatch(/escbus\.yaml:4:1 .*"setings".*Did you mean "settings"\?/);
  });
});

describe("propose", () => {
  const pay = (amount) => ({ tool: "send_money", arguments: { recipient: `payee-${amount}`, amount, subject: "s" } });
  const as = (who, ...args) => [...args, "--as", who, "--data", ".", "--url", server.url];
  const statuses = (stdout) => stdout.match(/(?<="status":")\w+/g);

  it("takes a key from `escbus key`, which prints nothing else", async () => {
    const { stdout: key } = await escbus(["key", "agent:bills-1", "--data", "."], { cwd });
    expect(key).toMatch(/^agent:bills-1\.[0-9a-f]{8}\.1\.[0-9a-f]{64}\n$/);
    const env = { ESCBUS_KEY: key, ESCBUS_URL: server.url };
    const { code, stdout } = await escbus(["propose", "-"], { env, input: '{"tool":"get_balance","arguments":{}}' });
    expect([code, statuses(stdout)]).toEqual([0, ["permitted"]]);
  });

  it("names a bad row's line, and sends the rest", async () => {
    const input = `\uFEFF${JSON.stringify(pay(900))}\r\n\r\n{oops\r\n{"tool":"send_money","arguments":{"amount":1e999}}\r\n`;
    const { code, stdout, stderr } = await escbus(as("agent:bills-2", "propose", "-"), { cwd, input });
    expect([code, statuses(stdout)]).toEqual([1, ["pending", "denied"]]);
    expect(stderr).toMatch(/^-:3 .*\n1 pending, 1 refused, 1 denied\n$/);
  });

  it("waits for the decision that the log's own command makes", async () => {
    const input = JSON.stringify({ id: "p1", action: pay(950) });
    const waiting = escbus(as("agent:bills-3", "propose", "-", "--wait"), { cwd, input });
    const logLine = () =>
      server.output.stderr.split("\n").find((line) => line.includes(escalationIdOf("bills-3", "p1")));
    const command = () => /`escbus (approve \w+) --as reviewer:you`/.exec(logLine())?.[1];
    await expect.poll(command).toBeDefined();
    expect(await escbus(as("reviewer:you", ...command().split(" ")), { cwd })).toMatchObject({ code: 0 });
    expect(statuses((await waiting).stdout)).toEqual(["approved"]);
  });

  it("says what to do when no bus answers", async () => {
    const env = { ESCBUS_KEY: "k", ESCBUS_URL: `http://127.0.0.1:${await freePort()}` };
    const { code, stderr } = await escbus(["propose", "-"], { env, input: JSON.stringify(pay(1)) });
    expect([code, stderr]).toEqual([1, expect.stringContaining("escbus serve")]);
  });
});
