import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { untilNextBeat } from "../../db/poller.js";
import type { Subscription, SubscriptionOptions } from "../transport.js";
import { type Fetched, fetchFrom, received } from "./fetch.js";
import { type Generation, type Identity, joinGroup } from "./group.js";
import { Handover, MAX_BATCH_RECORDS, pause } from "./handover.js";
import type { RawBroker } from "./internals.js";
import { errorType, Link } from "./link.js";
import { type Cursor, groupBy, leaderOf, locate } from "./partitions.js";
import type { KafkaSettings } from "./settings.js";

const HEARTBEAT_MS = 1_000;
/** A fetch returns as soon as there are records, so this only sets how often an idle reader asks. */
const FETCH_WAIT_MS = 4_000;
const RECONNECT_MS = 250;
/** How long a rebalance waits for the batch in hand. After that, another replica may handle it too. */
const FINISH_BATCH_MS = 3_000;
const FINISH_JOIN_MS = 2_000;
const REPEAT_WARNING_MS = 10_000;
const REBALANCING = /REBALANCE_IN_PROGRESS|ILLEGAL_GENERATION|UNKNOWN_MEMBER_ID/;

/**
 * A member of a consumer group, made of kafkajs's requests but not its consumer, which heartbeats only between handlers,
 * stops for good on some errors, and can't be stopped during a fetch. Here membership and fetching are separate loops on
 * separate connections, and each starts over after any fault.
 */
export class Consumer implements Subscription {
  readonly #identity: Identity;
  readonly #handover: Handover;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  /** What `stop` must interrupt: the join, or the reading that follows it. */
  #interrupt = (): void => {};
  #cursors: Cursor[] = [];
  #fetching: AbortSignal | undefined;
  #warnedAt = Number.NEGATIVE_INFINITY;
  readonly #settings: KafkaSettings;
  readonly #options: SubscriptionOptions;
  readonly #log: Logger;

  constructor(settings: KafkaSettings, options: SubscriptionOptions, log: Logger) {
    this.#settings = settings;
    this.#options = options;
    this.#log = log;
    this.#identity = { groupId: settings.topicPrefix + options.group, memberId: "" };
    this.#handover = new Handover(options, log);
    this.#running = this.#run();
  }

  ready(): boolean {
    return this.#fetching?.aborted === false;
  }

  lag(): number {
    return this.#cursors.reduce((sum, { next, end }) => sum + (next < 0 ? 0 : Math.max(0, end - next)), 0);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#interrupt();
    await this.#running;
    await this.#handover.idle;
  }

  async #run(): Promise<void> {
    const topics = this.#options.topics.map((topic) => this.#settings.topicPrefix + topic);
    while (!this.#stopping.signal.aborted) {
      const link = new Link(this.#settings);
      // A member that vanishes in the middle of a join makes the next one wait out its session.
      this.#interrupt = () => void setTimeout(() => link.close(), FINISH_JOIN_MS).unref();
      try {
        await this.#serve(await joinGroup(link, this.#identity, topics));
      } catch (error) {
        const type = errorType(error) ?? "";
        if (type === "UNKNOWN_MEMBER_ID") this.#identity.memberId = "";
        if (!REBALANCING.test(type)) await this.#backOff(error, this.#stopping.signal);
      } finally {
        link.close();
      }
    }
  }

  /** Heartbeats and commits for as long as the reading goes on, however slow the handler is. */
  async #serve(generation: Generation): Promise<void> {
    const ending = new AbortController();
    const finished = new AbortController();
    setMaxListeners(0, ending.signal);
    this.#interrupt = () => ending.abort();
    if (this.#stopping.signal.aborted) ending.abort();
    this.#cursors = generation.cursors;
    void this.#read(generation.cursors, ending.signal).then(() => finished.abort());
    try {
      for (;;) {
        await pause(untilNextBeat(HEARTBEAT_MS), finished.signal);
        if (finished.signal.aborted) break;
        await generation.commit();
        await generation.heartbeat();
      }
    } finally {
      ending.abort();
      await pause(FINISH_BATCH_MS, finished.signal);
      // If these fail, the records come again and the session runs out.
      await generation.commit().catch(() => {});
      if (this.#stopping.signal.aborted) await generation.leave().catch(() => {});
    }
  }

  async #read(cursors: Cursor[], signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const link = new Link(this.#settings);
      const close = (): void => link.close();
      signal.addEventListener("abort", close);
      let loops: Promise<void>[] = [];
      try {
        const shares = await connectToLeaders(link, cursors);
        this.#fetching = signal;
        loops = shares.map(([broker, share]) => this.#follow(link, broker, share, signal));
        await (loops.length > 0 ? Promise.all(loops) : pause(60_000, signal));
      } catch (error) {
        if (this.#fetching === signal) this.#fetching = undefined;
        await this.#backOff(error, signal);
      }
      signal.removeEventListener("abort", close);
      close();
      // The next link must start from cursors that have stopped moving.
      await Promise.allSettled(loops);
    }
  }

  /** No fetch runs while its broker's last records are being handled, so a busy reader gets larger batches. */
  async #follow(link: Link, broker: RawBroker, cursors: Cursor[], signal: AbortSignal): Promise<void> {
    const { lingerMs } = this.#options;
    while (!signal.aborted) {
      const fetched = await fetchFrom(link, broker, cursors, FETCH_WAIT_MS);
      await this.#deliver(fetched, signal);
      const caughtUp = fetched.length > 0 && cursors.every(({ next, end }) => next >= end);
      if (lingerMs && caughtUp) await pause(lingerMs, signal);
    }
  }

  async #deliver(fetched: Fetched[], signal: AbortSignal): Promise<void> {
    const prefixLength = this.#settings.topicPrefix.length;
    const entries = fetched.flatMap(({ cursor, records }) => records.map((record) => ({ cursor, record })));
    for (let start = 0; start < entries.length; start += MAX_BATCH_RECORDS) {
      const part = entries.slice(start, start + MAX_BATCH_RECORDS);
      const records = part.map(({ cursor, record }) => received(cursor, cursor.topic.slice(prefixLength), record));
      if (!(await this.#handover.offer(records, signal))) return;
      for (const { cursor, record } of part) cursor.next = record.offset + 1;
    }
    for (const { cursor, nextOffset } of fetched) cursor.next = nextOffset;
  }

  async #backOff(error: unknown, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const code = errorType(error);
    // The first group ever to use a cluster waits for Kafka to make its own topic of offsets.
    const starting = this.#identity.memberId === "" && /COORDINATOR|GROUP_LOAD/.test(code ?? "");
    if (!starting && performance.now() - this.#warnedAt > REPEAT_WARNING_MS) {
      this.#warnedAt = performance.now();
      this.#log.warn({ reason: (error as Error).message, code }, "Reading from Kafka failed, and will start again");
    }
    await pause(RECONNECT_MS, signal);
  }
}

async function connectToLeaders(link: Link, cursors: Cursor[]): Promise<[RawBroker, Cursor[]][]> {
  if (cursors.length === 0) return [];
  const cluster = await link.cluster(cursors.map(({ topic }) => topic));
  const unplaced = cursors.filter(({ next }) => next < 0);
  await link.within(locate(cluster, unplaced, "next"));
  const leaders = groupBy(cursors, (cursor) => leaderOf(cluster, cursor));
  const shares = Array.from(
    leaders,
    async ([nodeId, share]): Promise<[RawBroker, Cursor[]]> => [await cluster.findBroker({ nodeId }), share],
  );
  return link.within(Promise.all(shares));
}
