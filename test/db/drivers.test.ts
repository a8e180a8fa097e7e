import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { type Database, DatabaseUnavailable } from "../../platform/db/database.js";
import { openPglite } from "../../platform/db/pglite.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { available, freshDatabaseUrl, freshDataFolder } from "../support/servers/index.js";

const log = pino({ enabled: false });
const INSERT = "insert into notes values ($1)";

for (const { name, possible, open } of [
  { name: "PGlite", possible: true, open: async () => openPglite(join(await freshDataFolder(), "db"), { log }) },
  {
    name: "PostgreSQL",
    possible: available("postgres"),
    open: async () => openPostgres(await freshDatabaseUrl(), { log }),
  },
]) {
  describe.skipIf(!possible)(name, () => {
    let db: Database;
    const ids = async () => (await db.query("select id from notes order by id")).map(({ id }) => id);

    beforeAll(async () => {
      db = await open();
      await db.transaction((tx) => tx.script("create table notes (id int primary key); comment on table notes is 'x'"));
    });
    beforeEach(() => db.query("delete from notes"));
    afterAll(() => db.close());

    it("gives values their agreed types", async () => {
      const at = new Date("2026-03-04T05:06:07.089Z");
      const texts = ['a "b", {c} \\', "NULL", null, "", "заказ 🧾"];
      const rows = await db.query(
        `select $1::int8 as big, $2::int8[] as bigs, $3::numeric as amount, $4::timestamptz as at,
                $5::timestamptz[] as ats, $6::text[] as texts, $7::bool as flag, $8::text as nothing, count(*)`,
        [2 ** 53 - 1, [0, null, -5], "0.10", at, [at], texts, false, null],
      );
      expect(rows).toEqual([
        {
          big: 2 ** 53 - 1,
          bigs: [0, null, -5],
          amount: "0.10",
          at,
          ats: [at],
          texts,
          flag: false,
          nothing: null,
          count: 1,
        },
      ]);
    });

    it("carries a value as large as an event may be", async () => {
      const text = "é".repeat(4 * 1024 * 1024);
      expect((await db.query("select $1::text as text", [text]))[0].text === text).toBe(true);
    });

    it("keeps plans on the indexes and commits durably, unless told otherwise for one transaction", async () => {
      const SETTINGS = `select current_setting('jit') as jit, current_setting('enable_seqscan') as seqscan,
                               current_setting('synchronous_commit') as sync`;
      const relaxed = await db.transaction((tx) => tx.query(SETTINGS), { durable: false });
      expect([...relaxed, ...(await db.query(SETTINGS))]).toEqual([
        { jit: "off", seqscan: "off", sync: "off" },
        { jit: "off", seqscan: "off", sync: "on" },
      ]);
    });

    it("runs statements in the order in which they were issued", async () => {
      const counts = await db.transaction((tx) => {
        const count = () => tx.query("select count(*) from notes");
        const before = count();
        tx.write(INSERT, [1]);
        return Promise.all([before, count()]);
      });
      expect(counts).toEqual([[{ count: 0 }], [{ count: 1 }]]);
    });

    it("fails the transaction with the error of a write that travelled with the commit", async () => {
      const work = db.transaction(async (tx) => {
        for (const id of [1, 1, 2]) tx.write(INSERT, [id]);
      });
      await expect(work).rejects.toMatchObject({ code: "23505" });
      expect(await ids()).toEqual([]);
    });

    it("gives a query the error of the write before it", async () => {
      const work = db.transaction((tx) => {
        tx.write(INSERT, ["one"]);
        return tx.query("select 1");
      });
      await expect(work).rejects.toMatchObject({ code: "22P02" });
    });

    it("does not report a commit when the work swallowed an error", async () => {
      const work = db.transaction(async (tx) => {
        tx.write(INSERT, [1]);
        await tx.query("select 1 / 0").catch(() => {});
      });
      await expect(work).rejects.toMatchObject({ code: "22012" });
      expect(await ids()).toEqual([]);
    });

    it("rolls back when the work throws, and refuses a statement that comes late", async () => {
      const kept = [];
      const work = db.transaction(async (tx) => {
        kept.push(tx);
        tx.write(INSERT, [1]);
        throw new TypeError("mine");
      });
      await expect(work).rejects.toThrow(new TypeError("mine"));
      await expect(kept[0].query(INSERT, [2])).rejects.toThrow("after its transaction had ended");
      expect(await ids()).toEqual([]);
    });

    it("keeps concurrent transactions apart", async () => {
      const attempts = Array.from({ length: 40 }, (_, id) =>
        db.transaction(async (tx) => {
          await tx.query(INSERT, [id]);
          if (id % 10) throw new Error("undo");
        }),
      );
      await Promise.allSettled(attempts);
      expect(await ids()).toEqual([0, 10, 20, 30]);
    });

    it("can prepare a statement that once failed to parse", async () => {
      const later = () => db.transaction((tx) => Promise.all([1, 2].map(() => tx.query("select * from later"))));
      await expect(later()).rejects.toMatchObject({ code: "42P01" });
      await db.query("create table later ()");
      expect(await later()).toEqual([[], []]);
    });

    it.for(["deadlock_detected", "serialization_failure", "disk_full", "io_error"])(
      "calls %s unavailable",
      async (code) => {
        const raise = `do $$ begin raise exception using errcode = '${code}'; end $$`;
        await expect(db.query(raise)).rejects.toBeInstanceOf(DatabaseUnavailable);
      },
    );

    it("recovers from a migration that changed the columns of a prepared statement", async () => {
      await db.query("create table growing (a int)");
      await db.query("select * from growing");
      await db.query("alter table growing add b int");
      await expect(db.query("select * from growing")).rejects.toBeInstanceOf(DatabaseUnavailable);
      await expect.poll(() => db.query("select * from growing")).toEqual([]);
    });
  });
}
