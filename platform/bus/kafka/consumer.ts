import { setMaxListeners } from "node:events";
import type { Assignment, EachBatchPayload, Consumer as KafkaConsumer } from "kafkajs";
import type { Logger } from "pino";
import { untilNextBeat } from "../../db/poller.js";
import type { Subscription, SubscriptionOptions } from "../transport.js";
import { roundRobin } from "./assigner.js";
import { errorType, Link } from "./link.js";
import { delay, RecordQueue } from "./record-queue.js";
import type { KafkaSettings } from "./settings.js";

const CONSUMER_CONFIG = {
  partitionAssigners: [roundRobin],
  // The other replicas wait this long for a killed one's partitions. Brokers refuse less than 6 s by default.
  sessionTimeout: 8_000,
  rebalanceTimeout: 10_000,
  // A fetch returns as soon as there are records. kafkajs heartbeats, and stops, only between fetches.
  maxWaitTimeInMs: 1_000,
  heartbeatInterval: 900,
  maxBytesPerPartition: 512 * 1024,
  metadataMaxAge: 10_000,
  // Otherwise another client's open transaction would hold up a partition.
  readUncommitted: true,
  allowAutoTopicCreation: false,
  retry: { retries: 5, initialRetryTime: 100, maxRetryTime: 500, restartOnFailure: async () => false },
};
/** The longest request is a join, which may take the whole rebalance. */
const SILENCE_MS = CONSUMER_CONFIG.rebalanceTimeout + 2_000;
/** A full partition holds up the next fetch from its broker for this long, and is then paused. */
const HOLD_FETCH_MS = 250;
const SECONDS_WITHOUT_HEARTBEAT = { notReady: 5, rebuild: 15 };
const LEAVE_MS = 3_000;
const REBUILD_MS = 250;
const REPEAT_WARNING_MS = 10_000;

/**
 * Runs kafkajs's consumer, and builds a new one whenever it crashes or hangs. The handler runs from a queue, outside
 * kafkajs's loop, so a slow handler delays neither heartbeats nor fetches, and its errors never reach kafkajs.
 */
export class Consumer implements Subscription {
  readonly #stopping = new AbortController();
  readonly #queue: RecordQueue;
  readonly #running: Promise<void>;
  /** This counts each partition's records that are not fetched yet. */
  readonly #unfetched = new Map<string, number>();
  #assignment: Assignment | undefined;
  #silentSeconds = 0;
  readonly #settings: KafkaSettings;
  readonly #options: SubscriptionOptions;

  constructor(settings: KafkaSettings, options: SubscriptionOptions, log: Logger) {
    this.#settings = settings;
    this.#options = options;
    setMaxListeners(0, this.#stopping.signal);
    this.#queue = new RecordQueue(
      (records) => options.handle(records),
      settings.topicPrefix,
      this.#stopping.signal,
      log,
    );
    this.#running = this.#run(log);
  }

  ready(): boolean {
    return this.#assignment !== undefined && this.#silentSeconds < SECONDS_WITHOUT_HEARTBEAT.notReady;
  }

  lag(): number {
    return [...this.#unfetched.values()].reduce((sum, count) => sum + count, this.#queue.size);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    await this.#queue.working;
  }

  async #run(log: Logger): Promise<void> {
    const { signal } = this.#stopping;
    const startedAt = performance.now();
    let warnedAt = Number.NEGATIVE_INFINITY;
    while (!signal.aborted) {
      const link = new Link(this.#settings, SILENCE_MS);
      const groupId = this.#settings.topicPrefix + this.#options.group;
      const consumer = link.kafka.consumer({ ...CONSUMER_CONFIG, groupId });
      await this.#consume(link, consumer).catch((error: Error) => {
        const reason = error.message;
        // The first group ever to use a cluster waits for Kafka to make its topic of offsets.
        const starting = /coordinator/i.test(reason) && performance.now() - startedAt < REPEAT_WARNING_MS;
        if (signal.aborted || starting || performance.now() - warnedAt < REPEAT_WARNING_MS) return;
        warnedAt = performance.now();
        log.warn({ reason, code: errorType(error) }, "Reading from Kafka failed, and will start again");
      });
      link.close();
      void consumer.disconnect().catch(() => {});
      this.#assignment = undefined;
      // The next consumer fetches these records again, from the committed offsets.
      this.#queue.clear();
      await delay(REBUILD_MS, signal);
    }
  }

  /** Resolves after a stop, and rejects when this consumer can't go on. */
  async #consume(link: Link, consumer: KafkaConsumer): Promise<void> {
    const failed = new AbortController();
    const ended = AbortSignal.any([failed.signal, this.#stopping.signal]);
    this.#silentSeconds = 0;
    consumer.on(consumer.events.CRASH, ({ payload }) => failed.abort(payload.error));
    // After a join that failed, kafkajs can go on with its old partitions. That counts as silence, and ends in a rebuild.
    consumer.on(consumer.events.HEARTBEAT, () => {
      if (this.#assignment) this.#silentSeconds = 0;
    });
    consumer.on(consumer.events.START_BATCH_PROCESS, ({ payload: { topic, partition, offsetLag } }) =>
      this.#unfetched.set(`${topic}:${partition}`, Math.max(0, Number(offsetLag))),
    );
    consumer.on(consumer.events.REBALANCING, () => {
      // A consumer that has been replaced can still report, and must not unassign its successor.
      if (failed.signal.aborted) return;
      void this.#commit(consumer);
      this.#assignment = undefined;
    });
    // Queued records are handled even if their partition has moved. A fetch from before the join may still arrive,
    // and would carry the offset past any that were dropped.
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      if (failed.signal.aborted) return;
      this.#assignment = payload.memberAssignment;
      this.#silentSeconds = 0;
      this.#unfetched.clear();
      // Another replica may have got further in the meantime, so older offsets are not committed.
      this.#queue.handled.clear();
    });
    const join = async (): Promise<void> => {
      await consumer.connect();
      const topics = this.#options.topics.map((topic) => this.#settings.topicPrefix + topic);
      await consumer.subscribe({ topics, fromBeginning: true });
      const eachBatch = async (payload: EachBatchPayload): Promise<void> => {
        if (ended.aborted) payload.pause();
        else await this.#enqueue(payload);
      };
      await consumer.run({ autoCommit: false, partitionsConsumedConcurrently: 32, eachBatch });
    };
    const joining = join().catch((error) => failed.abort(error));

    let committing: Promise<void> | undefined;
    while (!ended.aborted) {
      await delay(untilNextBeat(1_000), ended);
      committing ??= this.#commit(consumer).then(() => (committing = undefined));
      if (++this.#silentSeconds > SECONDS_WITHOUT_HEARTBEAT.rebuild) failed.abort(new Error("Kafka does not answer"));
    }
    failed.signal.throwIfAborted();
    await this.#queue.working;
    // If this fails, the records come again, and the other replicas wait for the session to run out.
    const leaving = Promise.all([joining, committing]).then(() => this.#commit(consumer));
    await link.within(leaving.then(consumer.disconnect), LEAVE_MS);
  }

  /** kafkajs fetches from the broker again as soon as this has resolved for each partition of the last fetch. */
  async #enqueue({ batch, pause }: EachBatchPayload): Promise<void> {
    const { signal } = this.#stopping;
    const room = this.#queue.add(batch);
    if (room) {
      const resume = pause();
      await Promise.race([room.then(resume), delay(HOLD_FETCH_MS, signal)]);
    } else if (this.#options.lingerMs && batch.offsetLag() === "0") await delay(this.#options.lingerMs, signal);
  }

  async #commit(consumer: KafkaConsumer): Promise<void> {
    const { handled } = this.#queue;
    const own = [...handled].filter(([, { topic, partition }]) => this.#assignment?.[topic]?.includes(partition));
    if (own.length === 0) return;
    try {
      await consumer.commitOffsets(own.map(([, offset]) => offset));
      for (const [key, offset] of own) if (handled.get(key) === offset) handled.delete(key);
    } catch {
      // The offsets stay for the next try. The heartbeat meets the same fault, and kafkajs deals with it there.
    }
  }
}
