import { z } from "zod";
import { Cel, Words } from "./config-values.js";
import { EffectMark, EffectName } from "./effects.js";

export const ToolEffectFields = {
  does: z
    .enum([...EffectName.options, "list", "search"])
    .optional()
    .describe("A call's effect on its target. list and search are reads of a folder."),
  filter: Cel.optional().describe("CEL for the glob, or globs, of the files that a search reads."),
  patch: Cel.optional().describe("CEL for a patch in Codex's format. Each file that it changes is an effect."),
};

export const EffectMatchFields = {
  does: z
    .array(EffectName)
    .min(1)
    .optional()
    .describe("The clause judges each effect of these kinds by itself. `host` and `command` then describe the effect."),
  path: Words.optional().describe("The effect is on or under one of these paths. A * stands for any part of one name."),
  except: Words.optional().describe("Paths that `path` leaves out."),
  has_path: z.boolean().optional().describe("Whether the effect is on a file or a folder at all."),
  marked: z.array(EffectMark).min(1).optional().describe("The effect gives out a secret, or is destructive."),
};

const Folder = z.string().regex(/^(\/|[A-Za-z]:[\\/])/, "must be an absolute path");

export const MandateFolderFields = {
  home: Folder.optional().describe("What ~ means, in a call and in a clause's `path`."),
  projects: z.array(Folder).min(1).optional().describe("The repositories that the agents work in. A * is any name."),
};
