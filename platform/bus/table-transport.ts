import type { Logger } from "pino";
import { DEAD_LETTER_TOPIC } from "../../schemas/events/catalogue.js";
import type { Database } from "../db/database.js";
import { Poller } from "../db/poller.js";
import { TableLog } from "./table-log.js";
import type { BusRecord, ReceivedRecord, Subscription, SubscriptionOptions, Transport } from "./transport.js";

const SAVE_CURSORS_MS = 1000;
const RETRY_MS = 1000;
const PRUNE_MS = 10 * 60 * 1000;

/** This matches a Kafka broker's default retention. The audit is the lasting record. */
const KEEP_HANDLED_FOR = "7 days";

/** The embedded bus is an append-only table with a cursor for each consumer. One process has it at a time. */
class TableTransport implements Transport {
  readonly #db: Database;
  readonly #records: TableLog;
  readonly #log: Logger;
  readonly #cursors: Map<string, number>;
  readonly #unsaved = new Set<string>();
  readonly #readers = new Set<{ topics: readonly string[]; wake(): void }>();
  readonly #pollers: Poller[];

  constructor(db: Database, records: TableLog, cursors: Map<string, number>, log: Logger) {
    this.#db = db;
    this.#records = records;
    this.#cursors = cursors;
    this.#log = log;
    this.#pollers = [
      new Poller(SAVE_CURSORS_MS, () => this.#save(), log),
      new Poller(PRUNE_MS, () => this.#prune(), log),
    ];
    for (const poller of this.#pollers) poller.start();
  }

  frame(_topic: string, json: string): Buffer {
    return Buffer.from(json);
  }

  async publish(records: readonly BusRecord[]): Promise<void> {
    await this.#records.append(records);
    for (const reader of this.#readers) if (records.some(({ topic }) => reader.topics.includes(topic))) reader.wake();
  }

  async subscribe({ group, topics, lingerMs, handle }: SubscriptionOptions): Promise<Subscription> {
    const cursor = (): number => this.#cursors.get(group) ?? 0;
    if (!this.#cursors.has(group)) this.#move(group, 0);
    const poller = new Poller(
      lingerMs ?? RETRY_MS,
      async () => {
        await this.#records.refresh();
        if (cursor() >= this.#records.end) return false;
        const { records, upTo } = await this.#records.after(cursor(), topics);
        if (records.length > 0) await handle(records);
        this.#move(group, upTo);
        return lingerMs === undefined ? upTo < this.#records.end : records.length >= TableLog.PAGE / 2;
      },
      this.#log.child({ group }),
    );
    const reader = { topics: lingerMs === undefined ? topics : [], wake: (): void => poller.wake() };
    this.#readers.add(reader);
    poller.start();
    return {
      ready: () => this.#readers.has(reader),
      lag: () => Math.max(0, this.#records.end - cursor()),
      stop: async () => {
        this.#readers.delete(reader);
        await poller.stop();
        await this.#save();
      },
    };
  }

  async *read(topic: string): AsyncIterable<ReceivedRecord> {
    const end = this.#records.end;
    for (let cursor = 0; cursor < end; ) {
      const { records, upTo } = await this.#records.after(cursor, [topic]);
      yield* records;
      cursor = upTo;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#pollers.map((poller) => poller.stop()));
  }

  #move(group: string, cursor: number): void {
    this.#cursors.set(group, cursor);
    this.#unsaved.add(group);
  }

  /** A cursor that is saved late only brings repeats. */
  async #save(): Promise<void> {
    const groups = [...this.#unsaved];
    if (groups.length === 0) return;
    this.#unsaved.clear();
    await this.#db.query(
      `insert into bus.cursors select * from unnest($1::text[], $2::int8[])
       on conflict (consumer) do update set seq = excluded.seq`,
      [groups, groups.map((group) => this.#cursors.get(group))],
    );
  }

  async #prune(): Promise<boolean> {
    const gone = await this.#db.query(
      `delete from bus.records where seq in (
         select seq from (select seq, at from bus.records where topic <> $1 order by seq limit 5000) as oldest
         where seq <= (select min(seq) from bus.cursors) and at < now() - $2::text::interval
       ) returning 1`,
      [DEAD_LETTER_TOPIC, KEEP_HANDLED_FOR],
    );
    return gone.length > 0;
  }
}

export async function openTableTransport(db: Database, log: Logger): Promise<Transport> {
  const rows = await db.query<{ consumer: string; seq: number }>("select consumer, seq from bus.cursors");
  const cursors = new Map(rows.map(({ consumer, seq }) => [consumer, seq]));
  return new TableTransport(db, await TableLog.open(db), cursors, log);
}
