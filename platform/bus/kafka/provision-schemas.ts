import type { COMPATIBILITY as Level, SchemaRegistry } from "@kafkajs/confluent-schema-registry";
import type { SchemaRegistryAPIClient } from "@kafkajs/confluent-schema-registry/dist/api/index.js";
import pRetry from "p-retry";
import type { Logger } from "pino";
import { UserError } from "../../../schemas/user-error.js";
import { COMPATIBILITY, findId, registryClient, type Subject, statusOf } from "./registry.js";
import type { RegistrySettings } from "./settings.js";

/** A busy registry has been seen to answer 409 for a compatible schema. A real incompatibility fails every try. */
const RETRY_WHEN_BUSY = {
  retries: 3,
  minTimeout: 200,
  shouldRetry: (error: Error) => statusOf(error) === 409 || (statusOf(error) ?? 0) >= 500,
};

/** Returns the subject's own level, if it has one. `register` throws unless it is told that same level. */
async function levelOf(api: SchemaRegistryAPIClient, subject: string): Promise<string | undefined> {
  try {
    const response = await api.Subject.config({ subject });
    return response.data<{ compatibilityLevel: string }>().compatibilityLevel;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/** Returns whether the schema was new. */
async function register(client: SchemaRegistry, entry: Subject, log: Logger): Promise<boolean> {
  const { subject, schema } = entry;
  if ((await findId(client, entry)) !== undefined) return false;
  const level = await levelOf((client as unknown as { api: SchemaRegistryAPIClient }).api, subject);
  if (level && level !== COMPATIBILITY)
    log.warn(`${subject} keeps its compatibility ${level}; ${COMPATIBILITY} is advised.`);
  await client.register(schema as never, { subject, compatibility: (level ?? COMPATIBILITY) as Level });
  return true;
}

function explain(url: string, subject: string, error: Error): UserError {
  const reason = error.message.replace(/^Confluent_Schema_Registry - /, "");
  const registry = `The schema registry at ${url}`;
  switch (statusOf(error)) {
    case 400:
      return new UserError(`${registry} can't be reached (${reason}): start it, or correct SCHEMA_REGISTRY_URL.`);
    case 409:
      return new UserError(
        `${registry} holds a schema for ${subject} that this version's is not compatible with: run the version that wrote it, or choose another KAFKA_TOPIC_PREFIX.`,
      );
    default:
      return new UserError(
        `${registry} did not register ${subject} (${reason}): check SCHEMA_REGISTRY_URL, and that its user may write.`,
      );
  }
}

export async function provisionSchemas(settings: RegistrySettings, subjects: Subject[], log: Logger): Promise<string> {
  const client = await registryClient(settings);
  let added = 0;
  for (const entry of subjects) {
    try {
      if (await pRetry(() => register(client, entry, log), RETRY_WHEN_BUSY)) added++;
    } catch (error) {
      throw error instanceof UserError ? error : explain(settings.url, entry.subject, error as Error);
    }
  }
  return added > 0 ? `Registered ${added} of ${subjects.length} schemas.` : "Every schema was already registered.";
}
