import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import kafkajs, { type Cluster, type Kafka, type KafkaConfig } from "kafkajs";
import "./patches.js";
import { roundRobin } from "./assigner.js";
import type { KafkaAccess } from "./settings.js";
import "./unreadable-batches.js";

const REQUEST_LIMIT_MS = 6_000;

/** Finds the protocol's name for an error, such as NOT_LEADER_FOR_PARTITION, inside kafkajs's wrappers. */
export function errorType(error: unknown): string | undefined {
  const { type, cause, errors } = (error ?? {}) as { type?: string; cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return type ?? (inner === undefined ? undefined : errorType(inner));
}

/**
 * A link is a kafkajs client whose sockets can all be closed at once. kafkajs repairs its own connections
 * unreliably, and its `disconnect` waits for every request in flight; a new link starts from the seed brokers.
 */
export class Link {
  readonly config: KafkaConfig;
  readonly kafka: Kafka;
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Set<(error: Error) => void>();
  #closedBy: Error | undefined;

  /** With `silenceMs`, a connection that is silent for so long is closed, and its requests fail. */
  constructor({ brokers, ssl, sasl }: KafkaAccess, silenceMs = 0) {
    // The first seed differs each time, so that one that hangs is not always asked.
    const first = Math.floor(Math.random() * brokers.length);
    this.config = {
      clientId: "escbus",
      brokers: [...brokers.slice(first), ...brokers.slice(0, first)],
      ssl,
      sasl,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 3_000,
      // Its own check wakes every connection ten times a second. `within` and `silenceMs` set the limits instead.
      enforceRequestTimeout: false,
      // These are enough to try each seed. Every field is given, since NODE_ENV=test changes the defaults.
      retry: { retries: brokers.length, initialRetryTime: 20, maxRetryTime: 100, factor: 0.2, multiplier: 2 },
      socketFactory: ({ host, port, onConnect }) => {
        if (this.#closedBy) throw this.#closedBy;
        const servername = isIP(host) ? undefined : host;
        const socket = ssl ? connectTls({ host, port, servername, ...ssl }, onConnect) : connect(port, host, onConnect);
        this.#sockets.add(socket);
        socket.once("close", () => this.#sockets.delete(socket));
        return socket.setNoDelay(true).setKeepAlive(true, 30_000).setTimeout(silenceMs);
      },
    };
    this.kafka = new kafkajs.Kafka(this.config);
  }

  /** Rejects, and closes the link, if Kafka takes too long. Also rejects as soon as the link is closed. */
  within<Result>(work: Promise<Result>, limitMs = REQUEST_LIMIT_MS): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.close(new Error(`no answer within ${limitMs / 1000} s`)), limitMs);
      const finish = (error?: unknown): void => {
        clearTimeout(timer);
        this.#waiting.delete(finish);
        if (error) reject(error);
      };
      this.#waiting.add(finish);
      work.then(resolve).then(finish, finish);
      if (this.#closedBy) finish(this.#closedBy);
    });
  }

  /** Returns kafkajs's `Cluster`, which can fetch outside any group. kafkajs hands it only to a consumer's assigner. */
  async cluster(topics: readonly string[]): Promise<Cluster> {
    const cluster = await new Promise<Cluster>((resolve) => {
      const assigner: typeof roundRobin = (given) => {
        resolve(given.cluster);
        return roundRobin(given);
      };
      const options = { groupId: "unused", readUncommitted: true, allowAutoTopicCreation: false };
      this.kafka.consumer({ ...options, partitionAssigners: [assigner] });
    });
    await this.within(cluster.connect());
    if (topics.length > 0) await this.within(cluster.addMultipleTargetTopics([...topics]));
    return cluster;
  }

  close(reason = new Error("The connection to Kafka was closed.")): void {
    this.#closedBy ??= reason;
    for (const fail of this.#waiting) fail(reason);
    for (const socket of this.#sockets) socket.destroy(reason);
  }
}
