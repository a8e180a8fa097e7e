import { z } from "zod";

export const EffectName = z.enum(["read", "write", "delete", "run", "install", "fetch", "send", "unknown"]);
export type EffectName = z.infer<typeof EffectName>;

export const EffectMark = z.enum(["secret", "destructive"]);
export type EffectMark = z.infer<typeof EffectMark>;

/** One thing that a call does, as the gate reads it from a shell line or a tool's arguments. */
export const Effect = z.object({
  effect: EffectName,
  path: z.string().optional().describe("The file, folder or pattern, resolved against the working folder."),
  host: z.string().optional(),
  command: z.string().optional().describe("The program and its subcommand."),
  recursive: z.boolean().optional().describe("If the path is a folder, what is beneath it is included."),
  names_only: z.boolean().optional().describe("It looks at names and sizes, and not at contents."),
  marks: z.array(EffectMark).optional().describe("It gives out a credential, or destroys work."),
  reason: z.string().optional().describe("For unknown: what the gate could not account for."),
});
export type Effect = z.infer<typeof Effect>;
