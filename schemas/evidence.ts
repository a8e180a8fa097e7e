import { z } from "zod";
import { DateOrTime, Duration, JsonObject, Label, Time } from "./primitives.js";
import { Citation, Claim, ClaimStatus } from "./proposal.js";

export const MAX_FACTS_BYTES = 4096;

const Short = z.string().max(500);

export const SourceBody = z.strictObject({
  title: Short.min(1),
  text: z.string().min(1),
  issuer: Short.optional(),
  authority: Label.optional(),
  effective_date: DateOrTime.optional(),
  scope: Short.optional(),
  supersedes: z
    .union([Label, z.strictObject({ source_id: Label, version: Label })])
    .optional()
    .describe("An earlier version of this source, or a version of another."),
  uri: z.string().max(2000).optional(),
});
export type SourceBody = z.infer<typeof SourceBody>;

export const Source = z.object({ source_id: Label, version: Label, ...SourceBody.shape });
export type Source = z.infer<typeof Source>;

export const FactsBody = z.strictObject({ values: JsonObject, valid_for: Duration });
export type FactsBody = z.infer<typeof FactsBody>;

export const Facts = z.object({ key: z.string(), values: JsonObject, registered_at: Time, valid_until: Time });
export type Facts = z.infer<typeof Facts>;

export const CheckedCitation = z.object({
  ...Citation.shape,
  ...SourceBody.pick({ title: true, issuer: true, authority: true, effective_date: true, scope: true, uri: true })
    .shape,
  passage: z.string().optional().describe("The registered text around the quote. Absent if the quote is not in it."),
  problem: z.enum(["no_quote", "quote_not_found", "superseded", "not_yet_effective", "not_accepted"]).optional(),
});
export type CheckedCitation = z.infer<typeof CheckedCitation>;

export const CheckedClaim = z.object({
  ...Claim.shape,
  status: ClaimStatus.describe("After the gate's check."),
  claimed_status: ClaimStatus.describe("As the agent gave it."),
  lowered_because: z.string().optional(),
  sources: z.array(CheckedCitation),
});
export type CheckedClaim = z.infer<typeof CheckedClaim>;
