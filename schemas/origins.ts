import { z } from "zod";

export const Origin = z.enum(["user", "trusted", "untrusted", "unknown"]);
export type Origin = z.infer<typeof Origin>;

const OriginList = z.array(Origin).min(1);

export const OriginMatch = z.strictObject({
  counterparty: OriginList.optional().describe(
    "A permit needs every counterparty to have one of these; the others, any.",
  ),
  target: OriginList.optional().describe("The target has one of these."),
});
export type OriginMatch = z.infer<typeof OriginMatch>;

export const ValueOrigin = z.object({
  field: z.enum(["counterparty", "target", "value"]).describe("`value` is one that a `when` gave to `origin()`."),
  value: z.string(),
  origin: Origin,
  call: z
    .string()
    .optional()
    .describe("The call whose result held it. For `unknown`, the call that first supplied it."),
  passage: z.string().optional().describe("The text around an untrusted value. Only a reviewer's report has it."),
});
export type ValueOrigin = z.infer<typeof ValueOrigin>;

export const OriginAnswers = z
  .record(z.string(), z.union([Origin, z.boolean()]))
  .describe(
    "What the run's context answered, by a digest of each question. Redeeming judges the action again by these.",
  );
export type OriginAnswers = z.infer<typeof OriginAnswers>;
