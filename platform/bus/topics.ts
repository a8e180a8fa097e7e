import { eventJsonSchema } from "../../schemas/documents.js";
import { DEAD_LETTER_TOPIC, EVENT_NAMES } from "../../schemas/events/catalogue.js";

/** Lists every topic of the bus, without its prefix. */
export function topics(): { name: string; jsonSchema?: object }[] {
  return [...EVENT_NAMES.map((name) => ({ name, jsonSchema: eventJsonSchema(name) })), { name: DEAD_LETTER_TOPIC }];
}
