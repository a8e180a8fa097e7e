import { z } from "zod";
import { Time } from "./primitives.js";

const AGENTS_REMEDY = `must be an agent's name, or one pattern in which * stands for any text, such as "pay-*" or "*"`;
const REASON_REMEDY = "must say why, in at most 1000 characters";

/** A pattern that no name can match is refused, because it would look like a stop and stop nobody. */
export const StopBody = z.strictObject({
  agents: z
    .string(AGENTS_REMEDY)
    .trim()
    .regex(/^[A-Za-z0-9*][A-Za-z0-9._@+*-]{0,127}$/, AGENTS_REMEDY),
  reason: z.string(REASON_REMEDY).trim().min(1, REASON_REMEDY).max(1000, REASON_REMEDY),
});
export type StopBody = z.infer<typeof StopBody>;

export const Stop = z.object({
  id: z.string(),
  agents: z.string().describe("A name, or a pattern in which * stands for any text."),
  reason: z.string(),
  by: z.string(),
  at: Time,
  lifted: z.object({ by: z.string(), at: Time }).optional(),
});
export type Stop = z.infer<typeof Stop>;
