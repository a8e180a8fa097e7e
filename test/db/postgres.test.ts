import { pino } from "pino";
import { describe, it, vi } from "vitest";
import { DatabaseUnavailable } from "../../platform/db/database.js";
import { openPostgres, openPostgresAlone } from "../../platform/db/postgres.js";
import { UserError } from "../../schemas/user-error.js";
import { openDatabase } from "../support/database.js";
import { available, freePort, freshDatabaseUrl, startPostgres } from "../support/servers/index.js";
import { execute } from "../support/servers/postgres.js";
import { startRelay } from "../support/servers/relay.js";

const log = pino({ enabled: false });

async function relayed({ onTestFinished }, url) {
  const relay = await startRelay(url ?? (await freshDatabaseUrl()));
  onTestFinished(relay.stop);
  return relay;
}

describe.skipIf(!available("postgres")).concurrent("PostgreSQL", () => {
  it("reads, writes and commits in two round trips", async (context) => {
    const relay = await relayed(context);
    const db = await openDatabase(context, relay.url);
    relay.roundTrips = 0;
    await db.transaction(async (tx) => {
      await Promise.all([tx.query("select 1"), tx.query("select 2")]);
      tx.write("select 3");
      tx.write("select 4");
    });
    context.expect(relay.roundTrips).toBe(2);
  });

  it("reads times from a server with another date style", async (context) => {
    const db = await openPostgres(`${await freshDatabaseUrl(context)}?options=-c%20datestyle%3DSQL,DMY`, { log });
    context.onTestFinished(() => db.close());
    const at = new Date("2030-02-03T04:05:06Z");
    context.expect(await db.query("select $1::timestamptz as at", [at])).toEqual([{ at }]);
  });

  it("refuses a database that can't hold every text", async (context) => {
    const url = await freshDatabaseUrl(context);
    const name = `${new URL(url).pathname.slice(1)}_latin`;
    await execute(url, `create database ${name} encoding 'LATIN1' locale 'C' template template0`);
    await context
      .expect(openPostgres(Object.assign(new URL(url), { pathname: name }).href, { log }))
      .rejects.toThrow("The database has the encoding LATIN1, which can't hold every text");
  });

  it("gives up on a server that has gone silent, and then recovers", async (context) => {
    const relay = await relayed(context);
    const db = await openDatabase(context, relay.url);
    relay.silent = true;
    const failures = await Promise.all(
      [1, 2].map(() => db.transaction((tx) => tx.query("select")).catch((error) => error)),
    );
    context.expect(failures.map((error) => error instanceof DatabaseUnavailable)).toEqual([true, true]);
    relay.silent = false;
    context.expect(await db.query("select 1 as one")).toEqual([{ one: 1 }]);
  });

  it("gives up on a silent server even with a write waiting behind the query", async (context) => {
    const relay = await relayed(context);
    const db = await openDatabase(context, relay.url);
    relay.silent = true;
    const work = db.transaction(async (tx) => {
      const reading = tx.query("select 1");
      await new Promise(setImmediate);
      tx.write("select 2");
      await reading;
    });
    await context.expect(work).rejects.toThrow("no answer within 15 s");
  });

  it("closes without waiting for a silent server", async (context) => {
    const relay = await relayed(context);
    const db = await openDatabase(context, relay.url);
    await db.listen("news", () => {});
    relay.silent = true;
    await context.expect(db.close()).resolves.toBeUndefined();
  });

  it("lets a migration take longer than any other statement may", async (context) => {
    const db = await openDatabase(context, await freshDatabaseUrl());
    await context.expect(db.transaction((tx) => tx.script("select pg_sleep(15.5)"))).resolves.toBeUndefined();
  });

  it("takes the locks away from a transaction that has frozen", async (context) => {
    const db = await openDatabase(context, await freshDatabaseUrl());
    const LOCK = "select pg_advisory_xact_lock(1)";
    let rival = "waiting";
    const frozen = db.transaction(async (tx) => {
      await tx.query(LOCK);
      rival = await db.query(LOCK).then(() => "has the lock");
    });
    await context.expect(frozen).rejects.toBeInstanceOf(DatabaseUnavailable);
    context.expect(rival).toBe("has the lock");
  });

  it("notifies other processes, and tells them when they may have missed something", async (context) => {
    const url = await freshDatabaseUrl();
    const relay = await relayed(context, url);
    const [sender, listener] = [await openDatabase(context, url), await openDatabase(context, relay.url)];
    const heard = [];
    await listener.listen("Woken up", (payload) => heard.push(payload));
    for (const channel of ["Woken up", "another"]) sender.notify(channel, "it's one");
    await context.expect.poll(() => heard).toEqual(["it's one"]);
    relay.cut();
    await context.expect.poll(() => heard).toEqual(["it's one", null]);
    sender.notify("Woken up", "two");
    await context.expect.poll(() => heard).toEqual(["it's one", null, "two"]);
  });

  it("gives the embedded bus's lock to one process at a time, and takes it again after a loss", async (context) => {
    const url = await freshDatabaseUrl();
    const relay = await relayed(context, url);
    const onTaken = vi.fn();
    const first = await openPostgresAlone(relay.url, log, onTaken);
    const second = () => openPostgresAlone(url, log, onTaken);
    await context.expect(second()).rejects.toThrow(/^Another escbus is already serving this database/);
    relay.cut();
    await context.expect.poll(first.timesLocked).toBe(2);
    await context.expect(second()).rejects.toThrow(/^Another escbus is already serving this database/);
    await first.close();
    await (await second()).close();
    context.expect(onTaken).not.toHaveBeenCalled();
  });

  it("does no work without that lock, and says so if another process has taken it", async (context) => {
    const url = await freshDatabaseUrl();
    const relay = await relayed(context, url);
    const onTaken = vi.fn();
    const first = await openPostgresAlone(relay.url, log, onTaken);
    context.onTestFinished(first.close);
    relay.losesReply = () => true;
    relay.cut();
    const second = await openPostgresAlone(url, log, vi.fn());
    context.onTestFinished(second.close);
    relay.losesReply = () => false;
    await context.expect.poll(() => onTaken.mock.calls.length).toBe(1);
    await context.expect(first.query("select")).rejects.toThrow("The lock on the database was lost.");
  });

  it("names the cause when it can't connect, and never the password", async ({ expect }) => {
    const url = await freshDatabaseUrl();
    const { host, username } = new URL(url);
    const port = await freePort();
    const refusal = (changes) =>
      openPostgres(Object.assign(new URL(url), changes).href, { log }).catch((error) => error);
    expect(await refusal({ password: "hunter2" })).toEqual(
      new UserError(`PostgreSQL at ${host} refused the password of "${username}": correct it in DATABASE_URL.`),
    );
    expect(await refusal({ pathname: "absent" })).toEqual(
      new UserError(`PostgreSQL at ${host} has no database "absent": create it, or correct DATABASE_URL.`),
    );
    expect(await refusal({ host: `127.0.0.1:${port}` })).toEqual(
      new UserError(
        `PostgreSQL at 127.0.0.1:${port} can't be reached (ECONNREFUSED): start it, or correct DATABASE_URL.`,
      ),
    );
    await expect(openPostgres(`postgres://me:pass/word@127.0.0.1:${port}/db`, { log })).rejects.toEqual(
      new UserError("DATABASE_URL is not a valid URL: percent-encode any / ? # or % in its password."),
    );
  });

  it.skipIf(!available("own-postgres"))(
    "outlives a crash of the server, which keeps what was committed",
    async (context) => {
      const server = await startPostgres();
      context.onTestFinished(server.stop);
      const db = await openDatabase(context, server.url);
      await db.query("create table kept as select 1 as id");
      const interrupted = db.transaction(async (tx) => {
        await tx.query("insert into kept values (2)");
        await server.kill();
      });
      await context.expect(interrupted).rejects.toBeInstanceOf(DatabaseUnavailable);
      await context.expect(db.query("select")).rejects.toBeInstanceOf(DatabaseUnavailable);
      await server.restart();
      context.expect(await db.query("select id from kept")).toEqual([{ id: 1 }]);
    },
  );
});
