import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { CONFIG, eventRows, pay } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { available, createDatabase, startPostgres } from "../support/servers/index.js";
import { execute } from "../support/servers/postgres.js";
import { startRelay } from "../support/servers/relay.js";

let server;

async function embeddedOn(DATABASE_URL, services) {
  const bus = await startBus({ config: CONFIG, mode: "given", services, env: { DATABASE_URL } });
  onTestFinished(() => bus.stop());
  return bus;
}

const readiness = async ({ url }) => (await fetch(`${url}/readyz`)).status;

describe.skipIf(!available("own-postgres"))("an embedded bus on PostgreSQL", { timeout: 120_000 }, () => {
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.stop());

  it("outlives a restart of the server, keeps its lock, and decides what was pending", async () => {
    const url = await createDatabase(server.url);
    const bus = await embeddedOn(url);
    const agent = bus.as("agent:bank-1");
    const pending = await agent.propose(pay("a", 500));
    await server.kill();
    expect(await readiness(bus)).toBe(503);
    await server.restart();
    await expect.poll(() => readiness(bus)).toBe(200);
    await expect(embeddedOn(url)).rejects.toThrow("Another escbus is already serving");
    await expect.poll(async () => (await bus.as("reviewer:dana").vote(pending, "approve")).status).toBe(200);
    expect((await agent.decided(pending)).status).toBe("approved");
  });

  it("handles the events that another process left while it was cut off", async () => {
    const url = await createDatabase(server.url);
    const relay = await startRelay(url);
    onTestFinished(relay.stop);
    const bus = await embeddedOn(relay.url, ["audit"]);
    relay.losesReply = () => true;
    relay.cut();
    const other = await embeddedOn(url, ["gate"]);
    await other.as("agent:bank-1").propose(pay("a", 5), { id: "meanwhile" });
    await other.stop();
    relay.losesReply = () => false;
    await expect.poll(() => readiness(bus)).toBe(200);
    await expect.poll(async () => JSON.stringify(await eventRows(bus))).toContain("meanwhile");
  });

  it("is unready while it can read but not write, and ready checks write nothing afterwards", async () => {
    const url = await createDatabase(server.url);
    const bus = await embeddedOn(url, ["gate"]);
    // A full disk gives this error when a file must grow, which holds for the outbox and for any new table.
    await execute(
      url,
      `create function full_disk() returns trigger language plpgsql as 'begin raise disk_full; end';
       create sequence trials;
       create function full_disk_ddl() returns event_trigger language plpgsql
         as $$ begin perform nextval('trials'); raise disk_full; end $$;
       create trigger full_disk before insert on gate.outbox execute function full_disk();
       create event trigger full_disk on ddl_command_start when tag in ('CREATE TABLE AS') execute function full_disk_ddl()`,
    );
    const propose = (id) => bus.as("agent:bank-1").post("/v1/proposals", { id, action: pay(id, 5) });
    expect([(await propose("during")).status, await readiness(bus)]).toEqual([503, 503]);
    // From here only the trial write can show that the disk is still full.
    await execute(url, "drop function full_disk cascade");
    const answers = new Set();
    const trialFailed = async () => {
      answers.add(await readiness(bus));
      return (await bus.runtime.db.query("select from trials where is_called")).length > 0;
    };
    await expect.poll(trialFailed).toBe(true);
    expect(answers).toEqual(new Set([503]));

    await execute(url, "drop function full_disk_ddl cascade");
    await expect.poll(() => readiness(bus)).toBe(200);
    expect((await propose("after")).status).toBeLessThan(300);

    const nextTransaction = async () => (await bus.runtime.db.query("select pg_current_snapshot()::text as id"))[0].id;
    await expect
      .poll(async () => {
        const before = await nextTransaction();
        for (let checks = 0; checks < 5; checks++) await readiness(bus);
        return (await nextTransaction()) === before;
      })
      .toBe(true);
  });
});
