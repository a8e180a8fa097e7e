import { z } from "zod";
import { Label, Name } from "../primitives.js";
import { Vote } from "../vote.js";

const Addressee = z.object({ reviewer: Name, channel: Label });

export const NotificationSent = z.object({ escalation_id: Label, ...Addressee.shape });

export const NotificationFailed = z.object({
  ...NotificationSent.shape,
  permanent: z.boolean().optional(),
  detail: z.string().max(2000).optional(),
  deliveries: z
    .array(Addressee)
    .max(10_000)
    .optional()
    .describe("Every delivery that the sender has for this escalation, so that the router knows when all have failed."),
});

export const VoteSubmitted = z.strictObject({
  escalation_id: Label,
  reviewer: Name,
  ...Vote.shape,
  snapshot: z
    .int()
    .optional()
    .describe("The routing that the sender saw. The vote waits until authorization has it too."),
});
