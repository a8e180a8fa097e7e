import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import kafkajs from "kafkajs";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { migrationsOf } from "../../platform/bus/tables.js";
import { writeBackup } from "../../platform/db/backup.js";
import { migrate } from "../../platform/db/migrate.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { restoreBackup } from "../../platform/db/restore.js";
import { grantIdOf } from "../../schemas/ids.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { UserError } from "../../schemas/user-error.js";
import { verifyExport } from "../../services/audit/verify.js";
import { loadServices } from "../../services/main.js";
import { CONFIG, eventRows, exportedLines, pay, publicKeys } from "../audit/record.js";
import { edited } from "../keys/edits.js";
import { clusterEnv, startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { openDatabase } from "../support/database.js";
import { available, freshDatabaseUrl, freshDataFolder } from "../support/servers/index.js";

const folder = mkdtempSync(join(tmpdir(), "escbus-backup-"));
afterAll(() => rmSync(folder, { recursive: true }));

async function database(url) {
  return openDatabase({ onTestFinished }, url ?? (await freshDatabaseUrl()));
}

async function busOn(env, options = {}) {
  const bus = await startBus({ config: CONFIG, mode: "given", env, ...options });
  onTestFinished(() => bus.stop());
  return bus;
}

async function succeeds(args, env, input) {
  const { code, stdout, stderr } = await escbus(args, { env, input, cwd: folder });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^(Backed up|Restored) \d+ rows/)]);
  return { stdout, stderr };
}

describe.skipIf(!available("postgres"))("the backup format", () => {
  const FIRST = `
    create table shop.orders (
      id int8 generated always as identity primary key, "order" text, total numeric, ratio float8, at timestamptz,
      doc jsonb, tags text[], bytes bytea, twice numeric generated always as (total * 2) stored);
    create table shop.lines (order_id int8 references shop.orders);
    create table shop.counter (n int);
    insert into shop.counter values (0);`;
  const v1 = { schema: "shop", series: "service", scripts: [FIRST] };
  const v2 = {
    ...v1,
    scripts: [FIRST, "alter table shop.orders rename total to amount; update shop.counter set n = n + 100"],
  };
  const everything = (db) => db.query("select orders::text as row from shop.orders order by id");
  const isUntouched = async (db) => (await db.query("select from pg_namespace where nspname = 'shop'")).length === 0;
  let source: Awaited<ReturnType<typeof openPostgres>>;
  let lines = [];

  async function backupOf(db, onWrite) {
    let text = "";
    await writeBackup(db, ["shop"], async (more) => {
      text += more;
      await onWrite?.(more);
    });
    return text.trimEnd().split("\n");
  }

  beforeAll(async () => {
    source = await openPostgres(await freshDatabaseUrl(), { log: pino({ enabled: false }) });
    await migrate(source, v1);
    await source.query(
      `insert into shop.orders ("order", total, ratio, at, doc, tags, bytes) values
         ($1, 123456789012345678901234567890.10, 0.1::float8 + 0.2, '2026-01-01 00:00:00.123456Z', 'null', array['a"b', null, 'NULL'], '\\x00ff5c'),
         ('', 'NaN', 'Infinity', 'infinity', null, '{}', ''), (null, null, null, null, '{"n": 9007199254740993}', null, null)`,
      ['日本語 \\ " \r\n \u2028 \u202e 😀 \u{e0041}'],
    );
    await source.query("insert into shop.lines select 1 from generate_series(1, 200)");
    await source.query("update shop.counter set n = 7");
    lines = await backupOf(source);
  });
  afterAll(() => source.close());

  it("brings back every value and sequence, also from a file saved with a BOM and CRLF", async () => {
    const db = await database();
    const resaved = [`\ufeff${lines[0]}`, ...lines.slice(1), ""].map((line) => `${line}\r`);
    expect(await restoreBackup(db, resaved, [v1])).toEqual({ at: JSON.parse(lines[0]).at, tables: 3, rows: 204 });
    expect(await everything(db)).toEqual(await everything(source));
    expect(await db.query("insert into shop.orders default values returning id")).toEqual([{ id: 4 }]);
  });

  it("opens in a later release, even in a store that it has provisioned", async () => {
    const db = await database();
    await migrate(db, v2);
    await restoreBackup(db, lines, [v2]);
    expect(await db.query("select n, amount from shop.counter, shop.orders where id = 1")).toEqual([
      { n: 107, amount: "123456789012345678901234567890.10" },
    ]);
    await expect(restoreBackup(await database(), await backupOf(db), [v1])).rejects.toThrow(
      'The backup has "shop" in format 2, and this escbus knows only up to 1: restore it with the newer escbus that wrote it.',
    );
  });

  it("is of one moment, while writers go on", async () => {
    const db = await database();
    await restoreBackup(db, lines, [v1]);
    const during = await backupOf(db, () => db.query("insert into shop.lines values (2)"));
    expect(during.slice(1, -1)).toEqual(lines.slice(1, -1));
  });

  it("is refused whole if it was cut, changed or extended", async () => {
    const db = await database();
    const damaged = [
      [lines.slice(0, -1), "it is cut off before its end"],
      [[...lines.slice(0, 2), lines[2].slice(0, 20)], "line 3 is cut off or changed"],
      [lines.toSpliced(10, 1), "a line was changed, added or removed"],
      [lines.with(10, '["2"]'), "a line was changed, added or removed"],
      [lines.with(10, '["private"]'), "SQL error 22P02 at or before line 207"],
      [
        lines.with(1, '{"table":"pg_catalog.pg_class","columns":["oid"]}'),
        "the table on line 2 does not fit its format",
      ],
      [[...lines, ...lines], `line ${lines.length + 1} follows its end`],
    ];
    for (const [copy, cause] of damaged) {
      await expect(restoreBackup(db, copy, [v1])).rejects.toThrow(
        `The backup is damaged (${cause}), and nothing was restored`,
      );
      expect(await isUntouched(db)).toBe(true);
    }
    await expect(restoreBackup(db, ["{}"], [v1])).rejects.toThrow("This is not a backup");
  });

  it("is refused with advice after any edit of a line that the checksum covers", async () => {
    const db = await database();
    const places = [0, 1, 2, 3, 5, 6, lines.length - 2];
    const edits = fc.oneof(...places.map((at) => fc.tuple(fc.constant(at), edited(lines[at]))));
    const refused = fc.asyncProperty(edits, async ([at, line]) => {
      fc.pre(line.trim() !== lines[at]);
      await expect(restoreBackup(db, lines.with(at, line), [v1])).rejects.toBeInstanceOf(UserError);
    });
    await fc.assert(refused, { seed: 7420, numRuns: 60 });
    expect(await isUntouched(db)).toBe(true);
  });

  it("never goes into a store that has data", async () => {
    const before = await everything(source);
    await expect(restoreBackup(source, lines, [v1])).rejects.toThrow("This store already holds data (in shop.orders)");
    expect(await everything(source)).toEqual(before);
  });
});

describe.skipIf(!available("postgres"))("escbus backup and restore", () => {
  it("move an embedded bus to PostgreSQL and back, with its pending work, grants and audit", async () => {
    const embedded = await busOn({}, { mode: "pglite" });
    const before = embedded.as("agent:bank-1");
    const [used, unused] = [await before.propose(pay("A", 1)), await before.propose(pay("B", 2))];
    const pending = await before.propose(pay("C", 500));
    await before.redeem(used, pay("A", 1));
    const busy = await escbus(["backup", "busy.jsonl", "--data", embedded.dataFolder], { cwd: folder });
    expect([busy.code, busy.stderr]).toEqual([1, expect.stringContaining("stop it first")]);
    await expect.poll(async () => (await eventRows(embedded)).length).toBeGreaterThan(0);
    const { head } = await verifyExport(await exportedLines(embedded), await publicKeys(embedded));
    await embedded.runtime.stop();

    await succeeds(["backup", "move.jsonl", "--data", embedded.dataFolder]);
    expect([readdirSync(folder), statSync(join(folder, "move.jsonl")).mode & 0o777]).toEqual([["move.jsonl"], 0o600]);
    expect(readFileSync(join(folder, "move.jsonl"), "utf8")).not.toContain(embedded.env.ESCBUS_SECRET);
    const env = { DATABASE_URL: await freshDatabaseUrl() };
    await succeeds(["restore", "move.jsonl", "--move"], env);

    const moved = await busOn(env);
    const agent = moved.as("agent:bank-1");
    expect((await agent.redeem(used, pay("A", 1))).body.code).toBe("grant_used");
    expect((await agent.redeem(unused, pay("B", 2))).status).toBe(200);
    await moved.as("reviewer:dana").vote(pending, "approve");
    expect((await agent.decided(pending)).status).toBe("approved");
    expect(await verifyExport(await exportedLines(moved), await publicKeys(moved), head)).toMatchObject({
      ok: true,
      unsealed_through: 0,
    });

    const rows = (text) => text.split("\n").slice(1, -2).sort();
    const { stdout } = await succeeds(["backup", "-"], env);
    const data = await freshDataFolder();
    await succeeds(["restore", "-", "--move", "--data", data], {}, stdout);
    expect(rows((await succeeds(["backup", "-", "--data", data])).stdout)).toEqual(rows(stdout));
  }, 120_000);

  it("never let a grant that was used since the backup work again", async () => {
    const original = await busOn({ DATABASE_URL: await freshDatabaseUrl() });
    const permit = await original.as("agent:bank-1").propose(pay("A", 1));
    const { stdout } = await succeeds(["backup", "-"], original.env);
    expect((await original.as("agent:bank-1").redeem(permit, pay("A", 1))).status).toBe(200);
    await original.runtime.stop();

    const env = { DATABASE_URL: await freshDatabaseUrl() };
    await succeeds(["restore", "-"], env, stdout);
    const restored = await busOn(env);
    // A grant's time is in whole seconds, so one from the second of the restore is refused too.
    restored.clock.jump(1000);
    const agent = restored.as("agent:bank-1");
    const fetchedAgain = await agent.propose(pay("A", 1), { id: permit.id });
    expect((await agent.redeem(permit, pay("A", 1))).body.code).toBe("grant_revoked");
    expect((await agent.redeem(fetchedAgain, pay("A", 1))).body.code).toBe("grant_revoked");
    expect((await agent.redeem(await agent.propose(pay("B", 1)), pay("B", 1))).status).toBe(200);
  });

  it("refuse a file that exists, a folder with no data and a database with none", async () => {
    const refusal = async (args, env) => (await escbus(["backup", ...args], { env, cwd: folder })).stderr;
    expect(await refusal(["."])).toBe(". exists, and backup never overwrites: choose another name.\n");
    expect(await refusal(["none.jsonl"])).toMatch(/^\.escbus holds no data/);
    expect(await refusal(["none.jsonl"], { DATABASE_URL: await freshDatabaseUrl() })).toMatch(
      /^This database holds no escbus data/,
    );
    expect([existsSync(join(folder, "none.jsonl")), existsSync(join(folder, ".escbus"))]).toEqual([false, false]);
  });

  describe.skipIf(!available("kafka"))("with Kafka", () => {
    it("carry over the events that the embedded bus had not yet handled", async () => {
      const gateAlone = await busOn({ DATABASE_URL: await freshDatabaseUrl() }, { services: ["gate"] });
      const pending = await gateAlone.as("agent:bank-1").propose(pay("Ünï \\ 日本語", 500));
      await gateAlone.runtime.stop();
      const { stdout } = await succeeds(["backup", "-"], gateAlone.env);

      const env = await clusterEnv();
      const provisioned = await database(env.DATABASE_URL);
      for (const migrations of (await loadServices()).flatMap(migrationsOf)) await migrate(provisioned, migrations);
      expect((await succeeds(["restore", "-", "--move"], env, stdout)).stderr).toMatch(
        /\d events that were still to be handled/,
      );
      const cluster = await busOn(env);
      await expect.poll(async () => (await cluster.as("reviewer:dana").vote(pending, "approve")).status).toBe(200);
      expect((await cluster.as("agent:bank-1").decided(pending)).status).toBe("approved");
    });

    it("recover the audit's later events once the offsets are reset", async () => {
      const original = await busOn(await clusterEnv());
      const { stdout } = await succeeds(["backup", "-"], original.env);
      const agent = original.as("agent:bank-1");
      await agent.redeem(await agent.propose(pay("A", 1), { id: "later" }), pay("A", 1));
      const redeemed = async (bus) =>
        (await eventRows(bus)).filter(({ name }) => name === "grant-redeemed").map(({ event }) => event.data.grant_id);
      await expect.poll(() => redeemed(original)).toEqual([grantIdOf("bank-1", "later")]);
      await original.runtime.stop();

      const env = { ...original.env, DATABASE_URL: await freshDatabaseUrl() };
      const groups = SERVICE_NAMES.map((name) => env.KAFKA_TOPIC_PREFIX + name);
      expect((await succeeds(["restore", "-"], env, stdout)).stderr).toContain(groups.join(", "));
      const admin = new kafkajs.Kafka({ brokers: env.KAFKA_BROKERS.split(","), logLevel: 0 }).admin();
      await admin.connect();
      await admin.deleteGroups(groups).finally(() => admin.disconnect());
      const restored = await busOn(env);
      await expect.poll(() => redeemed(restored)).toEqual([grantIdOf("bank-1", "later")]);
    });
  });
});
