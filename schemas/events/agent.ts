import { z } from "zod";
import { Label } from "../primitives.js";

export const RunStarted = z.strictObject({ run: Label, level: Label });

export const WorkerStepped = z.strictObject({
  run: Label,
  unit: Label,
  from: Label,
  to: Label,
  reason: z.string().max(2000),
});

export const UnitFinished = z.strictObject({ run: Label, unit: Label, worker: Label, routing_tier: Label });
