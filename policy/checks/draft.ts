import { z } from "zod";
import { Clause, Reviewer, Route, Tool } from "../../schemas/config.js";

function orGap<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.optional().catch(undefined);
}

function listOf<T>(schema: z.ZodType<T>): z.ZodType<(T | undefined)[]> {
  return z.array(orGap(schema)).catch([]);
}

function mapOf<T>(schema: z.ZodType<T>): z.ZodType<Record<string, T | undefined>> {
  return z.record(z.string(), orGap(schema)).catch({});
}

const Texts = z.array(z.string()).catch([]);

/** A configuration with a gap for each part of the wrong shape, so that one typo doesn't hide the other problems. */
export const Draft = z.object({
  kinds: Texts,
  tools: mapOf(z.object(Tool.shape)),
  mandates: listOf(
    z.object({
      mandate_id: orGap(z.string()),
      agents: Texts,
      requires_human: Texts,
      clauses: listOf(z.object(Clause.shape)),
    }),
  ),
  agents: mapOf(z.object({ owner: z.string().optional() })),
  reviewers: mapOf(Reviewer),
  routes: listOf(z.object(Route.shape)),
  webhooks: listOf(z.object({ id: z.string() })),
  notifiers: mapOf(z.object({ reviewers: Texts })),
});
export type Draft = z.infer<typeof Draft>;
