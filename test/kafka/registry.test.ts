import { SchemaRegistry, SchemaType } from "@kafkajs/confluent-schema-registry";
import { describe, it } from "vitest";
import { z } from "zod";
import { provisionKafka } from "../../platform/bus/kafka/provision.js";
import { available, freePort, registryUrl } from "../support/servers/index.js";
import { startRelay } from "../support/servers/relay.js";
import { log, open, ownSettings } from "./support.js";

const event = z.strictObject({ id: z.string(), time: z.iso.datetime() });
const JSON_TEXT = '{"id":"заказ","time":"2026-01-01T00:00:00Z"}';
const topicsOf = (schema) => [{ name: "a", jsonSchema: z.toJSONSchema(schema, { target: "draft-7" }) }, { name: "b" }];
const TOPICS = topicsOf(event);
const provision = async (settings, topics = TOPICS) => (await provisionKafka(settings, { topics, log })).at(-1);
const withRegistry = async () => ownSettings({ SCHEMA_REGISTRY_URL: await registryUrl() });
const clientOf = ({ registry }) =>
  new SchemaRegistry({ host: registry.url }, { [SchemaType.JSON]: { strict: false, validateFormats: false } });

describe.skipIf(!available("kafka") || !available("registry"))("the schema registry", () => {
  it("decodes what we frame, and checks it against the schema", async (context) => {
    const settings = await withRegistry();
    context.expect(await provision(settings)).toBe("Registered 1 of 1 schemas.");
    context.expect(await provision(settings)).toBe("Every schema was already registered.");
    const { frame } = await open(context, settings, TOPICS);
    context.expect(await clientOf(settings).decode(frame("a", JSON_TEXT))).toEqual(JSON.parse(JSON_TEXT));
    await context.expect(clientOf(settings).decode(frame("a", '{"id":7}'))).rejects.toThrow("invalid payload");
    context.expect(frame("b", JSON_TEXT).toString()).toBe(JSON_TEXT);
  });

  it("takes a new optional field and refuses a new type, while the older version still starts", async (context) => {
    const settings = await withRegistry();
    await provision(settings);
    const wider = topicsOf(event.extend({ note: z.string().optional() }));
    await context
      .expect(open(context, settings, wider))
      .rejects.toThrow(/lacks this version's schema.*escbus provision/);
    context.expect(await provision(settings, wider)).toBe("Registered 1 of 1 schemas.");
    await context
      .expect(provision(settings, topicsOf(event.extend({ id: z.number() }))))
      .rejects.toThrow("is not compatible");
    const frames = [await open(context, settings, TOPICS), await open(context, settings, wider)].map(({ frame }) =>
      frame("a", ""),
    );
    context.expect(frames.map(({ length }) => length)).toEqual([5, 5]);
    context.expect(frames[0]).not.toEqual(frames[1]);
    const config = await fetch(`${settings.registry.url}/config/${settings.topicPrefix}a-value`);
    context.expect((await config.json()).compatibilityLevel).toBe("BACKWARD_TRANSITIVE");
  });

  it("keeps a compatibility level that a team has chosen", async ({ expect }) => {
    const settings = await withRegistry();
    const schema = { type: SchemaType.JSON, schema: JSON.stringify(TOPICS[0].jsonSchema) };
    await clientOf(settings).register(schema, { subject: `${settings.topicPrefix}a-value`, compatibility: "BACKWARD" });
    const wider = topicsOf(event.extend({ note: z.string().optional() }));
    expect(await provision(settings, wider)).toBe("Registered 1 of 1 schemas.");
  });

  it("stops nothing when it hangs at the start, and is used once it answers", async (context) => {
    const settings = await withRegistry();
    await provision(settings);
    const relay = await startRelay(settings.registry.url);
    context.onTestFinished(relay.stop);
    relay.silent = true;
    const { frame } = await open(context, { ...settings, registry: { url: relay.url } }, TOPICS);
    context.expect(frame("a", JSON_TEXT).toString()).toBe(JSON_TEXT);
    relay.silent = false;
    await context.expect.poll(() => frame("a", JSON_TEXT)[0]).toBe(0);
  });

  it("is called unreachable, not a bad request, when it refuses the connection", async ({ expect }) => {
    const settings = await ownSettings({ SCHEMA_REGISTRY_URL: `http://127.0.0.1:${await freePort()}` });
    await expect(provision(settings)).rejects.toThrow(/can't be reached .*start it, or correct SCHEMA_REGISTRY_URL/);
  });
});
