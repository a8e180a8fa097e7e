import type { Logger } from "pino";
import { UserError } from "../../../schemas/user-error.js";
import type { Clock } from "../../db/clock.js";
import type { Transport } from "../transport.js";
import { Consumer } from "./consumer.js";
import { Producer } from "./producer.js";
import { readTopic } from "./read-topic.js";
import { openFramer, subjectsOf } from "./registry.js";
import type { KafkaSettings } from "./settings.js";
import { forbidden, inspectTopics, nameSome, type TopicSpec, topicsThatAre, withLink } from "./topics.js";

export type { TopicSpec };

export async function openKafka(
  settings: KafkaSettings,
  { topics, log, clock }: { topics: readonly TopicSpec[]; log: Logger; clock?: Clock },
): Promise<Transport> {
  const { topicPrefix, registry } = settings;
  const names = topics.map(({ name }) => topicPrefix + name);
  const states = await withLink(settings, (link) => inspectTopics(link, names));
  const missing = topicsThatAre("missing", states);
  if (missing.length > 0) throw new UserError(`Kafka has no topic ${nameSome(missing)}: run \`escbus provision\`.`);

  // Under the least ACLs, a service is denied the topics that it never uses.
  const denied = topicsThatAre("forbidden", states);
  if (denied.length > 0 && denied.length === names.length) throw forbidden(denied);
  function checkAllowed(wanted: readonly string[]): void {
    const refused = denied.filter((topic) => wanted.includes(topic.slice(topicPrefix.length)));
    if (refused.length > 0) throw forbidden(refused);
  }

  const framer = registry && (await openFramer(registry, subjectsOf(topicPrefix, topics), log));
  const producer = new Producer(settings, topicPrefix, clock);
  const consumers: Consumer[] = [];
  return {
    frame: framer?.frame ?? ((_topic, json) => Buffer.from(json)),
    publish: (records) => producer.send(records),
    // It doesn't wait to join, which takes seconds after a replica was killed. `ready` tells.
    async subscribe(options) {
      checkAllowed(options.topics);
      const consumer = new Consumer(settings, options, log.child({ group: options.group }));
      consumers.push(consumer);
      return consumer;
    },
    async *read(topic) {
      checkAllowed([topic]);
      yield* readTopic(settings, topic);
    },
    async close() {
      framer?.close();
      // A handler may still publish.
      await Promise.all(consumers.map((consumer) => consumer.stop()));
      await producer.close();
    },
  };
}
