// This is a team's own notifier, whose channel is the terminal. It imports nothing of the bus: see docs/guides/own-notifier.md.
import { createHmac, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import kafkajs from "kafkajs";

interface Escalation {
  id: string;
  status: string;
  agent: string;
  digest: string;
  action: unknown;
  reviews: { reviewers: string[]; tiers: { reviewers: string[]; notify?: string[] }[] }[];
}

const { ESCBUS_KEY: key = "", KAFKA_BROKERS: brokers = "", KAFKA_TOPIC_PREFIX: prefix = "escbus." } = process.env;
const busUrl = process.env.ESCBUS_URL ?? "http://127.0.0.1:7420";
const ourReviewers = process.argv.slice(2);
const name = /^notifier:(.+)(\.[^.]+){3}$/.exec(key)?.[1];
if (!name || !brokers || ourReviewers.length === 0) {
  console.error(
    "Set KAFKA_BROKERS, and ESCBUS_KEY to a key from `escbus key notifier:NAME`. Give the reviewers' names as arguments.",
  );
  process.exit(2);
}
const source = `notifier:${name}`;

const kafka = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING });
// kafkajs can lose a record in its own retry, so it is off, and a failed send is reported.
const producer = kafka.producer({ retry: { retries: 0 }, createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: `${prefix}${name}-notifier`, maxWaitTimeInMs: 250 });

/** This holds the digest of each action as it was last shown. A vote carries that one, and never a newer. */
const shown = new Map<string, string>();
const told = new Set<string>();

async function emit(event: string, data: object): Promise<void> {
  const time = new Date().toISOString();
  const value = JSON.stringify({
    specversion: "1.0",
    id: randomUUID(),
    source,
    type: `escbus.${event}.v1`,
    time,
    data,
  });
  const headers = {
    "escbus-key-id": key.slice(0, key.lastIndexOf(".")),
    "escbus-signature": createHmac("sha256", key).update(value).digest("hex"),
  };
  await producer.send({ topic: `${prefix}${event}`, acks: -1, messages: [{ value, headers }] });
}

/** An agent's text could otherwise move the cursor, or hide a character. */
function print(text: string): void {
  console.log(text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/** A subscriber can't check a record's signature, so a record is only a cue to ask the bus. */
async function look(id: string, snapshot: unknown): Promise<void> {
  // The record can arrive before the bus has read it too. With its snapshot, the bus waits rather than answer 404.
  const query = Number.isSafeInteger(snapshot) ? `?snapshot=${snapshot}` : "";
  const response = await fetch(`${busUrl}/v1/escalations/${encodeURIComponent(id)}${query}`, {
    headers: { authorization: `Bearer ${key}` },
  });
  if (response.status === 403 || response.status === 404) return;
  if (!response.ok) throw new Error(`The bus answered ${response.status}.`);
  const { status, agent, digest, action, reviews } = (await response.json()) as Escalation;
  if (status !== "pending") return shown.delete(id) ? print(`${id} ${status}`) : undefined;
  const tiers = reviews
    .flatMap((review) => review.tiers)
    .filter(({ notify }) => !notify || notify.includes(name ?? ""));
  for (const reviewer of ourReviewers.filter((each) => tiers.some(({ reviewers }) => reviewers.includes(each)))) {
    if (told.has(`${id} ${reviewer} ${digest}`)) continue;
    shown.set(id, digest);
    print(`${id} for ${reviewer}: ${agent} wants ${JSON.stringify(action)}`);
    await emit("notification-sent", { escalation_id: id, reviewer, channel: name });
    told.add(`${id} ${reviewer} ${digest}`);
  }
}

function dataOf(value: Buffer | null): {
  escalation?: { id: string };
  escalation_id?: string;
  snapshot?: unknown;
  via?: string;
  code?: string;
} {
  try {
    // With a schema registry, a value starts with a zero byte and a schema id of four.
    return JSON.parse(String(value?.subarray(value[0] === 0 ? 5 : 0))).data ?? {};
  } catch {
    return {};
  }
}

await Promise.all([producer.connect(), consumer.connect()]);
const topics = ["escalation-routed", "vote-recorded", "vote-refused", "decision-recorded"];
await consumer.subscribe({ topics: topics.map((topic) => `${prefix}${topic}`), fromBeginning: true });
await consumer.run({
  async eachMessage({ topic, message }): Promise<void> {
    const data = dataOf(message.value);
    const id = data.escalation?.id ?? data.escalation_id;
    if (typeof id !== "string") return;
    if (!topic.endsWith("vote-refused")) await look(id, data.snapshot);
    else if (data.via === source) print(`${id} refused the vote: ${data.code}`);
  },
});

console.error("Type: approve|reject ID REVIEWER");
for await (const line of createInterface(process.stdin)) {
  const [disposition, id = "", reviewer] = line.trim().split(/\s+/);
  const digest = shown.get(id);
  if (!digest || !reviewer || (disposition !== "approve" && disposition !== "reject")) {
    print("Type approve or reject, a pending id from above, and a reviewer.");
    continue;
  }
  await emit("vote-submitted", { escalation_id: id, reviewer, disposition, digest }).catch((error: Error) =>
    print(`The vote may not have been sent, so type it again: ${error.message}`),
  );
}
await Promise.all([producer.disconnect(), consumer.disconnect()]);
