import type { SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import type { Logger } from "pino";
import { UserError } from "../../../schemas/user-error.js";
import type { RegistrySettings } from "./settings.js";
import { nameSome, type TopicSpec } from "./topics.js";

const REQUEST_LIMIT_MS = 5_000;
const RETRY_MS = 5_000;
/** This is the only level under which a closed object may gain an optional field, and old records stay readable. */
export const COMPATIBILITY = "BACKWARD_TRANSITIVE";

type Schema = Parameters<SchemaRegistry["getRegistryIdBySchema"]>[1];

export interface Subject {
  topic: string;
  subject: string;
  schema: Schema & { schema: string };
}

export function subjectsOf(topicPrefix: string, topics: readonly TopicSpec[]): Subject[] {
  return topics
    .filter(({ jsonSchema }) => jsonSchema)
    .map(({ name, jsonSchema }) => ({
      topic: name,
      subject: `${topicPrefix}${name}-value`,
      schema: { type: "JSON", schema: JSON.stringify(jsonSchema) } as Subject["schema"],
    }));
}

/** The client is loaded only where there is a registry, since it brings Avro and Protobuf with it. */
export async function registryClient({ url, auth }: RegistrySettings): Promise<SchemaRegistry> {
  const { SchemaRegistry, SchemaType } = await import("@kafkajs/confluent-schema-registry");
  return new SchemaRegistry(
    {
      host: url,
      auth,
      retry: { retries: 0 },
      // The client has no time limit of its own.
      middlewares: [() => ({ prepareRequest: async (next) => (await next()).enhance({ timeout: REQUEST_LIMIT_MS }) })],
    },
    { [SchemaType.JSON]: { strict: false, validateFormats: false } },
  );
}

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

/** Returns undefined if the registry does not hold exactly this schema under the subject. */
export async function findId(client: SchemaRegistry, { subject, schema }: Subject): Promise<number | undefined> {
  try {
    return await client.getRegistryIdBySchema(subject, schema);
  } catch (error) {
    // The client throws this for a 404. A refused connection has the status 400.
    if ((error as Error).name === "ConfluentSchemaRegistryError") return undefined;
    if (statusOf(error) !== 401 && statusOf(error) !== 403) throw error;
    throw new UserError(
      `The schema registry denies access to ${subject}: check SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD.`,
    );
  }
}

export interface Framer {
  frame(topic: string, json: string): Buffer;
  close(): void;
}

/** Looks up each schema's id once, so that writing never waits for the registry. Until it has them, it writes plain JSON. */
export async function openFramer(settings: RegistrySettings, subjects: Subject[], log: Logger): Promise<Framer> {
  const client = await registryClient(settings);
  const ids = new Map<string, number>();
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  async function lookUpIds(): Promise<void> {
    const missing: string[] = [];
    const lookups = subjects.map(async (subject) => {
      const id = ids.get(subject.topic) ?? (await findId(client, subject));
      if (id === undefined) missing.push(subject.subject);
      else ids.set(subject.topic, id);
    });
    await Promise.all(lookups);
    if (missing.length === 0) return;
    throw new UserError(
      `The schema registry at ${settings.url} lacks this version's schema for ${nameSome(missing.sort())}: run \`escbus provision\`.`,
    );
  }

  function retryLater(error: Error, lastReason?: string): void {
    if (closed) return;
    const reason = error.message;
    if (reason !== lastReason)
      log.warn({ reason }, "The schema registry can't be used, so events are plain JSON for now");
    retry = setTimeout(() => {
      lookUpIds().then(
        () => log.info("The schema registry answers, and events are framed from now on"),
        (next) => retryLater(next, reason),
      );
    }, RETRY_MS).unref();
  }

  await lookUpIds().catch((error) => {
    if (error instanceof UserError) throw error;
    retryLater(error);
  });
  return {
    frame(topic, json) {
      const id = ids.get(topic);
      if (id === undefined) return Buffer.from(json);
      const framed = Buffer.allocUnsafe(5 + Buffer.byteLength(json));
      framed[0] = 0;
      framed.writeInt32BE(id, 1);
      framed.write(json, 5);
      return framed;
    },
    close() {
      closed = true;
      clearTimeout(retry);
    },
  };
}
