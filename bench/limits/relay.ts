// This shows the least that judging from Kafka costs: plain kafkajs, storing a row and writing a record for each that it reads.
import { createServer } from "node:http";
import kafkajs from "kafkajs";
import pg from "pg";

const { DATABASE_URL, KAFKA_BROKERS = "", KAFKA_TOPIC_PREFIX: prefix } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL });
await pool.query("create table relayed (id text primary key, body text not null)");
const kafka = new kafkajs.Kafka({ brokers: KAFKA_BROKERS.split(","), logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: `${prefix}relay`, maxWaitTimeInMs: 250 });
await Promise.all([producer.connect(), consumer.connect()]);
await consumer.subscribe({ topic: `${prefix}action-proposed`, fromBeginning: true });
await consumer.run({
  partitionsConsumedConcurrently: 3,
  async eachBatch({ batch: { messages } }): Promise<void> {
    const bodies = messages.map(({ value }) => String(value));
    await pool.query("insert into relayed select * from unnest($1::text[], $2::text[])", [
      bodies.map((body) => JSON.parse(body).id),
      bodies,
    ]);
    const answers = messages.map(({ key, value }) => ({ key, value }));
    await producer.send({ topic: `${prefix}action-evaluated`, acks: -1, messages: answers });
  },
});
createServer((_, response) => response.end()).listen(Number(process.argv.at(-1)), "127.0.0.1");
