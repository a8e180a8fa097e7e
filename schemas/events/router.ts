import { z } from "zod";
import { ReachedTier } from "../escalation.js";
import { Name } from "../primitives.js";
import { SpotCheckRequested } from "./gate.js";

export const ReminderDue = z.object({ escalation_id: z.string(), review: z.string(), tier: ReachedTier });

export const SpotCheckRouted = z.object({ ...SpotCheckRequested.shape, reviewers: z.array(Name) });
