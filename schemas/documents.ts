import { z } from "zod";
import { ERROR_STATUS, type ErrorCode, ProblemDocument } from "./errors.js";
import { DEAD_LETTER_TOPIC, EVENT_NAMES, EVENTS, type EventName } from "./events/catalogue.js";
import { Envelope, eventType, KEY_ID_HEADER, SIGNATURE_HEADER } from "./events/envelope.js";
import type { JsonObject } from "./primitives.js";
import { ROUTES } from "./routes/catalogue.js";
import type { ApiRoute } from "./routes/route.js";

const INFO = { title: "escalation-bus", version: "1", license: { name: "Apache-2.0" } };

/** Closed at every level, which is what makes a new optional field compatible in a registry. */
export function eventJsonSchema(name: EventName): JsonObject {
  const event = Envelope.extend({ type: z.literal(eventType(name)), data: EVENTS[name].data });
  return { title: eventType(name), ...z.toJSONSchema(event, { target: "draft-7", io: "output" }) };
}

/** As `input`, so that a response stays open to the fields of later versions. */
function embedded(schema: z.ZodType): JsonObject {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}

function parameters(place: "path" | "query", shape: z.ZodObject | undefined): JsonObject[] {
  return Object.entries<z.ZodType>(shape?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: place,
    required: !schema.safeParse(undefined).success,
    schema: embedded(schema),
  }));
}

function errorResponses(route: ApiRoute): JsonObject {
  const keyed: ErrorCode[] = route.roles.length > 0 ? ["unauthenticated", "forbidden"] : [];
  const anywhere: ErrorCode[] = ["invalid_request", "not_found", "too_large", "too_many_requests", "unavailable"];
  const codes = [...anywhere, ...keyed, ...(route.errors ?? [])];
  const content = { "application/problem+json": { schema: { $ref: "#/components/schemas/Problem" } } };
  return Object.fromEntries(
    codes.map((code) => {
      const status = ERROR_STATUS[code];
      return [status, { description: codes.filter((other) => ERROR_STATUS[other] === status).join(", "), content }];
    }),
  );
}

function operation(operationId: string, route: ApiRoute): JsonObject {
  const keyed = route.roles.length > 0;
  const content = { [route.contentType ?? "application/json"]: { schema: embedded(route.response) } };
  return {
    operationId,
    summary: route.summary,
    description: keyed ? `Keys: ${route.roles.join(", ")}.` : "Needs no key.",
    security: keyed ? [{ key: [] }] : [],
    parameters: [...parameters("path", route.params), ...parameters("query", route.query)],
    requestBody: route.body && { required: true, content: { "application/json": { schema: embedded(route.body) } } },
    responses: { [route.status ?? 200]: { description: "Done.", content }, ...errorResponses(route) },
  };
}

export function openApiDocument(): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const [id, route] of Object.entries(ROUTES)) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(id, route) };
  }
  const components = {
    securitySchemes: { key: { type: "http", scheme: "bearer", description: "From `escbus key ROLE:NAME`." } },
    schemas: { Problem: embedded(ProblemDocument) },
  };
  return { openapi: "3.1.0", info: INFO, paths, components };
}

export function asyncApiDocument(): JsonObject {
  const headers = {
    type: "object",
    required: [KEY_ID_HEADER, SIGNATURE_HEADER],
    properties: {
      [KEY_ID_HEADER]: { type: "string", description: "The signer's key, up to its last dot." },
      [SIGNATURE_HEADER]: { type: "string", description: "Hex HMAC-SHA256 of the value, keyed by the whole key." },
    },
  };
  const channels = EVENT_NAMES.map((name) => {
    const message = { name: eventType(name), headers, payload: { $ref: `./events/${name}.json` } };
    const description = `${EVENTS[name].summary} Written by: ${EVENTS[name].writer}.`;
    return [name, { address: `escbus.${name}`, description, messages: { [name]: message } }];
  });
  const deadLetters = {
    address: `escbus.${DEAD_LETTER_TOPIC}`,
    description: "Records that could not be used, as they came, with the reason in a header.",
  };
  return {
    asyncapi: "3.0.0",
    info: INFO,
    defaultContentType: "application/json",
    channels: { ...Object.fromEntries(channels), [DEAD_LETTER_TOPIC]: deadLetters },
    operations: Object.fromEntries(
      EVENT_NAMES.map((name) => [
        name,
        { action: EVENTS[name].writer === "agent" ? "receive" : "send", channel: { $ref: `#/channels/${name}` } },
      ]),
    ),
  };
}
