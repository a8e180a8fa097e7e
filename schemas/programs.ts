import { z } from "zod";

const EFFECTS = ["read", "write", "delete", "run", "install", "fetch", "send", "unknown"] as const;
export type ProgramEffectName = (typeof EFFECTS)[number];

/** What a word of a command can be. docs/reference/programs.md describes each. */
export const ROLES = [
  ...EFFECTS,
  ...(["text", "list", "edit", "move", "into", "link", "folder", "secret", "change", "discard"] as const),
  ...(["url", "remote", "command", "line", "variable", "include", "exclude", "exclude-folder"] as const),
  ...(["sed-script", "awk-program", "jq-filter", "rg-glob", "rg-type", "revision", "line-range"] as const),
  ...(["git-config", "gh-field", "env-command", "xargs-command", "tar-archive", "tar-member", "backup"] as const),
  ...(["prefix", "branch-or-path"] as const),
] as const;
export type RoleName = (typeof ROLES)[number];

const ROLE = `(${ROLES.join("|")})`;
const KNOWN_ROLES = `The roles are ${ROLES.join(", ")}`;
const listOf = (item: string): RegExp => new RegExp(`^\\s*(${item}(\\s+|$))*$`);

const Roles = z
  .string()
  .regex(listOf(`${ROLE}(:\\S+)?`), `must be roles such as "read" or "run write:dist". ${KNOWN_ROLES}`);
const Operands = z
  .string()
  .regex(listOf(`${ROLE}(\\.\\.\\.)?`), `must be a role for each operand, such as "text read...". ${KNOWN_ROLES}`)
  .refine((roles) => roles.split("...").length <= 2, 'can have "..." after one role only');
const Spellings = z
  .string()
  .regex(
    listOf("-[^\\s|=]+(\\|-[^\\s|=]+)*(=|==|=\\?)?"),
    'must be options such as "-a|--all -n|--lines= --color=?", where "=" marks one that takes a value',
  );

const changes = {
  does: Roles.optional().describe("What the command does, apart from its operands."),
  operands: Operands.optional().describe('The role of each operand. "..." repeats one.'),
  otherwise: Roles.optional().describe("What the command does when the repeated operand is left out."),
  recursive: z.boolean().optional().describe("Operands that are folders count with all beneath them."),
  content: z.boolean().optional().describe("Whether revisions are shown with their content."),
  named: z.boolean().optional().describe("The option's value, or the first operand, is part of the command's name."),
  lists: z.boolean().optional().describe("Whether the output is only the names of the files reached."),
};
const outcome = {
  ...changes,
  value: Roles.optional().describe("The role of the option's value."),
  adds: Roles.optional().describe("What the command does as well."),
  files: Roles.optional().describe("Replaces the role of the repeated operand."),
  reaches: z
    .string()
    .regex(listOf("(hidden|ignored|links|filtered)"), "must be any of hidden, ignored, links and filtered")
    .optional()
    .describe("The files that a recursive read takes in after all."),
  implies: Spellings.optional().describe("Options that a clause should also see."),
  last: z.boolean().optional().describe("Every later word is an operand."),
};
const Cases = z.record(z.string().min(1), z.union([Roles, z.strictObject(outcome)]));
const OptionRule = z.strictObject({ ...outcome, cases: Cases.optional().describe("Rules for values, by glob.") });
export type OptionRule = z.infer<typeof OptionRule>;

const EntryFields = z.strictObject({
  ...changes,
  flags: Spellings.optional().describe("The options that change nothing about the effects."),
  options: z
    .record(Spellings, z.union([Roles, OptionRule]))
    .optional()
    .describe("The options that change the effects, each with a role or a rule."),
  cases: Cases.optional().describe("Rules for operands, by glob."),
  skips: z
    .string()
    .regex(listOf("(hidden|ignored)"), "must be hidden, ignored or both")
    .optional()
    .describe("The files that a recursive read leaves out."),
  style: z.enum(["getopt", "ordered", "words", "text"]).optional().describe("How the words are read."),
  help: z.string().optional().describe("Words that only print help or a version when given alone."),
  negations: z.boolean().optional().describe("Each long option in flags also has a --no- form."),
  shared: z.boolean().optional().describe("The options also hold after a subcommand."),
  wildcards: z.boolean().optional().describe("No option does harm, so a file's name may be taken for one."),
  open: z.boolean().optional().describe("Any option is accepted."),
});
export type ProgramEntry = z.infer<typeof EntryFields> & { commands?: Record<string, ProgramEntry> | undefined };

const Names = z.string().regex(/^[^\s|/]+(\|[^\s|/]+)*$/, 'must be a name without a folder, or several joined by "|"');
const Entry: z.ZodType<ProgramEntry, ProgramEntry> = EntryFields.extend({
  get commands() {
    return z.record(Names, Entry).optional().describe("An entry for each subcommand.");
  },
}).refine((entry) => !entry.open || /(^|\s)(run|install|send|unknown|secret)\b/.test(entry.does ?? ""), {
  path: ["open"],
  error: "needs `does` to be run, install, send, secret or unknown, since an unlisted option may do more than read",
});

export const ProgramsSchema = z.record(Names, Entry).describe("What programs do, by name.");
export type Programs = Record<string, ProgramEntry>;
