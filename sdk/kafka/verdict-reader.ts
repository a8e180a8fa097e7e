import { EventEmitter } from "node:events";
import type { Consumer, Kafka, KafkaMessage } from "kafkajs";
import type { ErrorCode } from "../../schemas/errors.js";
import { newId } from "../client.js";
import { BusError } from "../errors.js";

interface GateEvent {
  agent?: string;
  proposal?: { id?: string };
  proposal_id?: string;
  code?: ErrorCode;
  detail?: string;
}

const REBUILD_AFTER_MS = 1000;

/** Tells listeners when the gate has judged one of this agent's proposals, or has refused to. */
export class VerdictReader {
  readonly #verdicts = new EventEmitter().setMaxListeners(0);
  #consumer?: Consumer;
  #rebuild?: NodeJS.Timeout;
  #closed = false;
  readonly #kafka: Kafka;
  readonly #topicPrefix: string;
  readonly #agent: string;

  constructor(kafka: Kafka, topicPrefix: string, agent: string) {
    this.#kafka = kafka;
    this.#topicPrefix = topicPrefix;
    this.#agent = agent;
  }

  /** Resolves after the first fetch, when its place in each partition is fixed. `run()` resolves even if it never joined. */
  async start(): Promise<void> {
    // Each process needs every partition, so it has a group of its own. It commits nothing, so the group ends with it.
    const consumer = this.#kafka.consumer({
      groupId: `${this.#topicPrefix}agent.${this.#agent}.${newId()}`,
      allowAutoTopicCreation: false,
      maxWaitTimeInMs: 250,
      heartbeatInterval: 1000,
      sessionTimeout: 10_000,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    this.#consumer = consumer;
    const fetched = new Promise((resolve, reject) => {
      consumer.on(consumer.events.FETCH, resolve);
      consumer.on(consumer.events.CRASH, ({ payload }) => {
        reject(payload.error);
        this.#rebuildLater();
      });
    });
    const run = async (): Promise<void> => {
      await consumer.connect();
      const topics = ["action-evaluated", "proposal-refused"].map((name) => this.#topicPrefix + name);
      await consumer.subscribe({ topics });
      await consumer.run({
        autoCommit: false,
        eachBatch: async ({ batch }) => batch.messages.forEach(this.#read),
      });
      if (this.#closed) await consumer.disconnect();
    };
    await Promise.all([fetched, run()]);
  }

  /** The listener gets an error if the proposal was refused. Call the returned function to stop listening. */
  listen(id: string, listener: (refusal?: BusError) => void): () => void {
    this.#verdicts.on(`id:${id}`, listener);
    return () => this.#verdicts.off(`id:${id}`, listener);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#rebuild);
    await this.#consumer?.disconnect();
  }

  #rebuildLater(): void {
    clearTimeout(this.#rebuild);
    if (this.#closed) return;
    this.#rebuild = setTimeout(async () => {
      await this.#consumer?.disconnect().catch(() => {});
      if (!this.#closed) await this.start().catch(() => this.#rebuildLater());
    }, REBUILD_AFTER_MS);
  }

  readonly #read = ({ value }: KafkaMessage): void => {
    if (!value?.includes(this.#agent)) return;
    try {
      const data: GateEvent = JSON.parse(value.subarray(value[0] === 0 ? 5 : 0).toString()).data;
      if (data.agent !== this.#agent) return;
      const refusal = data.code && new BusError(data.code, data.detail ?? "The gate refused the proposal.");
      this.#verdicts.emit(`id:${data.proposal?.id ?? data.proposal_id}`, refusal);
    } catch {
      // This is not one of the gate's records. A SyntaxError that escaped would stop the consumer for good.
    }
  };
}
