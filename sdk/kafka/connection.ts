import { createRequire } from "node:module";
import { connect, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import kafkajs, { type Kafka, type KafkaConfig } from "kafkajs";

/** Every field is given, since NODE_ENV=test changes kafkajs's defaults. */
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000, factor: 0.2, multiplier: 2 };

// Without this patch, an idle kafkajs connection wakes the process every millisecond.
const queue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue").prototype;
const scheduleCheck = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length) scheduleCheck.call(this);
};

export function openKafka(config: KafkaConfig): Kafka {
  return new kafkajs.Kafka({
    clientId: "escbus-agent",
    logLevel: kafkajs.logLevel.NOTHING,
    requestTimeout: 15_000,
    retry: RETRY,
    // kafkajs leaves Nagle's algorithm on, which delays a small request.
    socketFactory({ host, port, ssl, onConnect }) {
      const tls = ssl && { host, port, ...(!isIP(host) && { servername: host }), ...ssl };
      return (tls ? connectTls(tls, onConnect) : connect(port, host, onConnect))
        .setNoDelay()
        .setKeepAlive(true, 60_000);
    },
    ...config,
  });
}
