import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import kafkajs, { type KafkaConfig } from "kafkajs";
import { createCluster, type RawCluster } from "./internals.js";
import type { KafkaAccess } from "./settings.js";

const REQUEST_LIMIT_MS = 6_000;

/** The protocol's name for an error, such as NOT_LEADER_FOR_PARTITION, under however many of kafkajs's wrappers. */
export function errorType(error: unknown): string | undefined {
  const { type, cause, errors } = (error ?? {}) as { type?: string; cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return type ?? (inner === undefined ? undefined : errorType(inner));
}

/**
 * A set of connections to one cluster that is thrown away whole at the first fault. kafkajs mends its own connections
 * unreliably, and its `disconnect` waits for every request in flight; a new link starts from the seed brokers.
 */
export class Link {
  readonly config: KafkaConfig;
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Set<(error: Error) => void>();
  #closedBy: Error | undefined;

  constructor({ brokers, ssl, sasl }: KafkaAccess) {
    // A different first seed each time, so that one that hangs is not always asked.
    const first = Math.floor(Math.random() * brokers.length);
    this.config = {
      clientId: "escbus",
      brokers: [...brokers.slice(first), ...brokers.slice(0, first)],
      ssl,
      sasl,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 3_000,
      // Its own check wakes every connection ten times a second. `within` sets the limits instead.
      enforceRequestTimeout: false,
      // Enough to try each seed. Every field is given, since NODE_ENV=test changes the defaults.
      retry: { retries: brokers.length, initialRetryTime: 20, maxRetryTime: 100, factor: 0.2, multiplier: 2 },
      socketFactory: ({ host, port, onConnect }) => {
        if (this.#closedBy) throw this.#closedBy;
        const servername = isIP(host) ? undefined : host;
        const socket = ssl ? connectTls({ host, port, servername, ...ssl }, onConnect) : connect(port, host, onConnect);
        this.#sockets.add(socket);
        socket.once("close", () => this.#sockets.delete(socket));
        return socket.setNoDelay(true).setKeepAlive(true, 30_000);
      },
    };
  }

  /** Rejects, and closes the link, if Kafka takes too long. Also rejects as soon as the link is closed. */
  within<Result>(work: Promise<Result>, limitMs = REQUEST_LIMIT_MS): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.close(new Error(`no answer within ${limitMs / 1000} s`)), limitMs);
      const settle =
        <Value>(finish: (value: Value) => void) =>
        (value: Value): void => {
          clearTimeout(timer);
          this.#waiting.delete(fail);
          finish(value);
        };
      const fail = settle<Error>(reject);
      this.#waiting.add(fail);
      work.then(settle(resolve), fail);
      if (this.#closedBy) fail(this.#closedBy);
    });
  }

  /** kafkajs's own view of the brokers, which knows the leaders of `topics`. */
  async cluster(topics: readonly string[]): Promise<RawCluster> {
    const cluster = createCluster(this.config);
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
