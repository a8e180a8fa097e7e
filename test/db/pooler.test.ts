import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { openPostgres } from "../../platform/db/postgres.js";
import { CONFIG, pay } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { startPgBouncer } from "../support/servers/pgbouncer.js";
import { execute } from "../support/servers/postgres.js";
import { removeFolder, scratchFolder } from "../support/servers/process.js";

const REFUSAL = /pooler in transaction or statement mode.*set pool_mode = session/;

async function pooled(...settings) {
  const { url, stop } = await startPgBouncer(await freshDatabaseUrl(), settings);
  onTestFinished(stop);
  return url;
}

describe.skipIf(!available("postgres") || !available("pgbouncer"))("behind PgBouncer", () => {
  it.for([
    ["transaction", "default_pool_size = 1"],
    ["transaction", "default_pool_size = 2\nserver_round_robin = 1"],
    ["transaction", "default_pool_size = 5\nserver_round_robin = 1"],
    ["transaction", "default_pool_size = 5"],
    ["statement", "default_pool_size = 5"],
  ])("%s mode with %j is refused every time, idle or busy", async ([mode, ...settings]) => {
    const url = await pooled(`pool_mode = ${mode}`, ...settings);
    const open = () => expect(openPostgres(url, { log: pino({ enabled: false }) })).rejects.toThrow(REFUSAL);
    const otherClients = () => Array.from({ length: 5 }, () => execute(url, "select pg_sleep(0.02)"));
    await open();
    for (let round = 0; round < 5; round++) await Promise.all([open(), open(), ...otherClients()]);
    await open();
  });

  it("each command that opens the database names the cause and the remedy", async () => {
    const env = { DATABASE_URL: await pooled("pool_mode = transaction") };
    const cwd = await scratchFolder("pooler");
    onTestFinished(() => removeFolder(cwd));
    writeFileSync(join(cwd, "escbus.yaml"), JSON.stringify(CONFIG));
    for (const command of ["serve --port 0", "doctor", "provision", "backup -", "restore -", "dead-letters list"]) {
      const { code, stdout, stderr } = await escbus(command.split(" "), { env, cwd });
      expect([command, code, stdout + stderr]).toEqual([command, 1, expect.stringMatching(REFUSAL)]);
    }
  });

  it("session mode carries a burst of proposals and an approval", async () => {
    const env = { DATABASE_URL: await pooled("pool_mode = session") };
    const bus = await startBus({ config: CONFIG, mode: "given", env });
    onTestFinished(() => bus.stop());
    const agent = bus.as("agent:bank-1");
    const pending = await agent.propose(pay("large", 500));
    await Promise.all(Array.from({ length: 20 }, (_, index) => agent.propose(pay(`small-${index}`, 1))));
    await expect.poll(async () => (await bus.as("reviewer:dana").vote(pending, "approve")).status).toBe(200);
    expect([(await agent.decided(pending)).status, await bus.deadLetters()]).toEqual(["approved", []]);
  });
});
