import { batched } from "../db/batcher.js";
import type { Database } from "../db/database.js";
import type { Migrations } from "../db/migrate.js";
import type { BusRecord, ReceivedRecord } from "./transport.js";

export const TABLE_BUS_MIGRATIONS: Migrations = {
  schema: "bus",
  series: "bus",
  scripts: [
    `create table bus.records (
       seq int8 primary key,
       topic text not null,
       -- The key and the headers, as JSON.
       meta text not null,
       value bytea not null,
       at timestamptz not null default now()
     );
     create table bus.cursors (consumer text primary key, seq int8 not null);`,
  ],
};

const MAX_TAIL_BYTES = 8 * 1024 * 1024;
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

interface Entry extends ReceivedRecord {
  seq: number;
}

/** Stores the records of the embedded bus. The newest stay in memory too, so that a consumer that keeps up reads no table. */
export class TableLog {
  static readonly PAGE = 1000;

  /** This is the number of the last stored record. */
  end = 0;
  /** Appends run one at a time, so a reader never passes a number that is stored later. */
  readonly append = batched((batches: (readonly BusRecord[])[]) => this.#store(batches));
  readonly #db: Database;
  #lastNumbered = 0;
  #tail: Entry[] = [];
  #tailBytes = 0;
  #tailAfter = 0;
  #timesLocked: number | undefined;

  private constructor(db: Database) {
    this.#db = db;
  }

  static async open(db: Database): Promise<TableLog> {
    const log = new TableLog(db);
    await log.#load();
    return log;
  }

  /** Picks up what another process appended while this one was without the database's lock. */
  async refresh(): Promise<void> {
    if (this.#isStale()) await this.append([]);
  }

  /** Returns the next records of these topics, and the cursor that follows them. */
  async after(cursor: number, topics: readonly string[]): Promise<{ records: Entry[]; upTo: number }> {
    const end = this.end;
    if (cursor >= this.#tailAfter) {
      const start = this.#tail.findLastIndex(({ seq }) => seq <= cursor) + 1;
      const wanted = this.#tail.slice(start).filter(({ topic }) => topics.includes(topic));
      const records = wanted.slice(0, TableLog.PAGE);
      return { records, upTo: wanted.length > records.length ? (records.at(-1)?.seq ?? end) : end };
    }
    const rows = await this.#db.query<{ seq: number; topic: string; meta: string; value: string }>(
      `select seq, topic, meta, encode(value, 'base64') as value from (
         select *, sum(octet_length(value)) over (order by seq) - octet_length(value) as before from bus.records
         where seq > $1 and seq <= $2 and topic = any($3::text[]) order by seq limit ${TableLog.PAGE}
       ) as page where before < ${MAX_PAGE_BYTES} order by seq`,
      [cursor, end, topics],
    );
    const records = rows.map(({ seq, topic, meta, value }): Entry => {
      const { key, headers } = JSON.parse(meta);
      return { seq, topic, key, headers, value: Buffer.from(value, "base64"), position: `0:${seq}` };
    });
    return { records, upTo: records.at(-1)?.seq ?? end };
  }

  #isStale(): boolean {
    return this.#timesLocked !== this.#db.timesLocked?.();
  }

  async #load(): Promise<void> {
    const timesLocked = this.#db.timesLocked?.();
    const [row] = await this.#db.query<{ last: number }>(
      "select greatest((select max(seq) from bus.records), (select max(seq) from bus.cursors), 0) as last",
    );
    this.end = Math.max(this.end, row?.last ?? 0);
    this.#lastNumbered = Math.max(this.#lastNumbered, this.end);
    this.#tail = [];
    this.#tailBytes = 0;
    this.#tailAfter = this.end;
    this.#timesLocked = timesLocked;
  }

  async #store(batches: (readonly BusRecord[])[]): Promise<undefined[]> {
    if (this.#isStale()) await this.#load();
    const entries = batches.flat().map((record): Entry => {
      const seq = ++this.#lastNumbered;
      return { ...record, seq, position: `0:${seq}` };
    });
    // This commit must be durable, because the outbox rows are deleted next, and a crash could otherwise lose both.
    await this.#db.transaction(async (tx) =>
      tx.write(
        `insert into bus.records (seq, topic, meta, value)
         select seq, topic, meta, decode(value, 'base64') from unnest($1::int8[], $2::text[], $3::text[], $4::text[])
           as given (seq, topic, meta, value)`,
        [
          entries.map(({ seq }) => seq),
          entries.map(({ topic }) => topic),
          entries.map(({ key, headers }) => JSON.stringify({ key, headers })),
          entries.map(({ value }) => value.toString("base64")),
        ],
      ),
    );
    this.#remember(entries);
    return batches.map(() => undefined);
  }

  #remember(entries: readonly Entry[]): void {
    for (const entry of entries) {
      this.#tail.push(entry);
      this.#tailBytes += entry.value.length;
      this.end = entry.seq;
    }
    let dropped = 0;
    for (const { seq, value } of this.#tail) {
      if (this.#tailBytes <= MAX_TAIL_BYTES) break;
      this.#tailBytes -= value.length;
      this.#tailAfter = seq;
      dropped++;
    }
    this.#tail.splice(0, dropped);
  }
}
