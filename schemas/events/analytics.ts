import { z } from "zod";
import { Time } from "../primitives.js";

/** Says how often reviewers agreed with one model, prompt and tool, by stated confidence. The latest `as_of` wins. */
export const CalibrationUpdated = z.object({
  model: z.string().nullable(),
  prompt_version: z.string().nullable(),
  tool: z.string().nullable(),
  bins: z.array(z.object({ from: z.number(), to: z.number(), reviewed: z.int(), right: z.int() })),
  as_of: Time,
});
