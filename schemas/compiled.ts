import { z } from "zod";

const cache = new WeakMap<z.ZodType, z.ZodType>();

/** The same schema with zod's generated parser, for the hot path. It is made on first use, which keeps a start quick. */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  if (!cache.has(schema)) cache.set(schema, z.compile(schema));
  return cache.get(schema) as Schema;
}
