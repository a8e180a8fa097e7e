import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { openPglite } from "../../platform/db/pglite.js";
import { UserError } from "../../schemas/user-error.js";
import { available, freshDataFolder } from "../support/servers/index.js";
import { run } from "../support/servers/programs.js";

const log = pino({ enabled: false });
const freshFolder = async () => join(await freshDataFolder(), "db");

async function open(folder) {
  const db = await openPglite(folder, { log });
  onTestFinished(() => db.close());
  return db;
}

function hold(folder, wrapper = []) {
  const [command, ...args] = [...wrapper, process.execPath, join(import.meta.dirname, "pglite-holder.mjs"), folder];
  const child = spawn(command, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const opened = once(child, "message");
  onTestFinished(() => void child.kill("SIGKILL"));
  async function ask(sql, durable = true) {
    await opened;
    child.send({ sql, durable });
    return (await once(child, "message"))[0];
  }
  return { child, exited, ask };
}

describe("PGlite", () => {
  it.skipIf(!available("linux-tools"))("syncs its log at each durable commit, and at no other", async () => {
    const folder = await freshFolder();
    const trace = join(dirname(folder), "trace");
    const holder = hold(folder, ["strace", "-f", "-qq", "-y", "--seccomp-bpf", "-e", "trace=fsync", "-o", trace]);
    const syncs = () => readFileSync(trace, "utf8").match(/fsync\(\d+<[^>]*pg_wal\/0/g).length;
    await holder.ask("create table notes (id int)");
    const counts = [];
    for (const durable of [true, false]) {
      const before = syncs();
      for (let turn = 0; turn < 20; turn++) await holder.ask("insert into notes values (1)", durable);
      counts.push(syncs() - before);
    }
    holder.child.disconnect();
    await holder.exited;
    expect(counts).toEqual([20, 0]);
  });

  it("is not taken from a suspended holder, and opens with every commit once that is killed", async () => {
    const folder = await freshFolder();
    const { child, exited, ask } = hold(folder);
    await ask("create table notes as select 7 as id");
    child.kill("SIGSTOP");
    utimesSync(`${folder}.lock`, 0, 0);
    await expect(open(folder)).rejects.toEqual(
      new UserError(
        `${folder} is in use by another escbus (process ${child.pid}): stop it, or choose another folder with --data.`,
      ),
    );
    child.kill("SIGKILL");
    await exited;
    // A lock from the future never goes stale, so only the holder's death can free it.
    utimesSync(`${folder}.lock`, 2 ** 31 - 1, 2 ** 31 - 1);
    expect(await (await open(folder)).query("select id from notes")).toEqual([{ id: 7 }]);
    await expect(open(folder)).rejects.toThrow(`(process ${process.pid})`);
  });

  it("starts over after a kill while it was being created", async () => {
    const folder = join(await freshDataFolder(), "new");
    const { child, exited } = hold(folder);
    await expect.poll(() => existsSync(`${folder}.draft/PG_VERSION`), { interval: 5, timeout: 50_000 }).toBe(true);
    child.kill("SIGKILL");
    await exited;
    expect(readdirSync(folder)).toEqual([]);
    expect(await (await open(folder)).query("select 1 as one")).toEqual([{ one: 1 }]);
  }, 120_000);

  it("says what is wrong with a damaged database, and lets go of it", async () => {
    const folder = await freshFolder();
    writeFileSync(join(folder, "PG_VERSION"), "12\n");
    for (let turn = 0; turn < 2; turn++) {
      await expect(open(folder)).rejects.toThrow("can't be opened (database files are incompatible with server)");
    }
  });

  it("leaves a folder of other files alone", async () => {
    const folder = await freshDataFolder();
    writeFileSync(join(folder, "notes.txt"), "mine");
    await expect(open(folder)).rejects.toThrow("holds files but no database");
  });

  it.skipIf(!available("linux-tools"))("is unavailable while it can't write, and then recovers by itself", async () => {
    const { child, ask } = hold(await freshFolder());
    await ask("create table notes as select 1 as id");
    await run("prlimit", [`--pid=${child.pid}`, "--fsize=0:"]);
    expect(await ask("insert into notes values (2)")).toBe("DatabaseUnavailable");
    expect(await ask("insert into notes values (3)")).toBe("DatabaseUnavailable");
    await run("prlimit", [`--pid=${child.pid}`, "--fsize=unlimited:"]);
    await ask("insert into notes values (4)");
    expect(await ask("select id from notes order by id")).toEqual([{ id: 1 }, { id: 4 }]);
  });

  it("frees dead rows and shortens its log after enough writes", async () => {
    const db = await open(await freshFolder());
    await db.query("create table churn (body text)");
    await db.transaction(async (tx) => {
      tx.write("insert into churn select repeat('x', 1000) from generate_series(1, 20000)");
      tx.write("delete from churn");
    });
    const STATE = `select pg_relation_size('churn') as bytes, pg_current_wal_insert_lsn() - redo_lsn < 1e6 as short
                   from pg_control_checkpoint()`;
    await expect.poll(() => db.query(STATE)).toEqual([{ bytes: 0, short: true }]);
  });
});
