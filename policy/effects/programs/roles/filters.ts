import { each, type Reading, type Role } from "../reading.js";
import type { Word } from "../types.js";

/** The globs of ripgrep's most used file types. */
const RG_TYPES = new Map(
  Object.entries({
    c: "*.[chH] *.[chH].in *.cats",
    css: "*.css *.scss",
    go: "*.go",
    html: "*.htm *.html *.ejs",
    java: "*.java *.jsp *.jspx *.properties",
    js: "*.js *.jsx *.vue *.cjs *.mjs",
    py: "*.py *.pyi",
    python: "*.py *.pyi",
    rust: "*.rs",
    ts: "*.ts *.tsx *.cts *.mts",
    typescript: "*.ts *.tsx *.cts *.mts",
  }),
);

/** Whether every program and the gate read this glob the same way. */
export function isPlainGlob(word: Word): boolean {
  return !word.unknown && !word.beneath && /^[\w.*?@+ -]+$/.test(word.text);
}

/** A later filter outranks an earlier one, so an include cancels the excludes before it. */
function include(word: Word, reading: Reading): void {
  const { filters } = reading;
  // After a leading exclude, grep searches every file that no filter names.
  const open = !filters.include && reading.reaches.has("excluded");
  filters.include = [...(filters.include ?? []), isPlainGlob(word) && !open ? word.text : "*"];
  delete filters.exclude;
}

function exclude(field: "exclude" | "excludeFolders", word: Word, { filters, reaches }: Reading): void {
  if (field === "exclude") reaches.add("excluded");
  // A glob that the shell expands would leave out only the first name that it matches.
  if (isPlainGlob(word) && !word.glob) filters[field] = [...(filters[field] ?? []), word.text];
}

function rgGlob(word: Word, reading: Reading): void {
  const { filters, reaches } = reading;
  if (word.text.startsWith("!")) {
    const name = { ...word, text: word.text.slice(1).replace(/^\*\*\//, "") };
    exclude("exclude", name, reading);
    exclude("excludeFolders", { ...name, text: name.text.replace(/\/(\*\*)?$/, "") }, reading);
    return;
  }
  // A glob outranks ripgrep's ignore rules, and brings back the hidden files that it matches.
  reaches.add("hidden").add("ignored");
  const name = word.text.slice(word.text.lastIndexOf("/") + 1);
  const [, before = "", choices = name, after = ""] = /^([^{}]*)\{([^{}]*)\}([^{}]*)$/.exec(name) ?? [];
  const globs = (choices === name ? [name] : choices.split(",")).map((choice) => before + choice + after);
  const plain = globs.every((text) => isPlainGlob({ ...word, text }));
  filters.include = [...(filters.include ?? []), ...(plain ? globs : ["*"])];
  delete filters.exclude;
  delete filters.excludeFolders;
}

/** A type also matches hidden files, and some types name `.env`. */
function rgType(word: Word, { filters, reaches }: Reading): void {
  const globs = word.unknown ? undefined : RG_TYPES.get(word.text);
  filters.include = [...(filters.include ?? []), ...(globs ?? "*").split(" ")];
  if (!globs) reaches.add("hidden");
}

export const FILTER_ROLES = {
  include: each(include),
  exclude: each((word, reading) => exclude("exclude", word, reading)),
  "exclude-folder": each((word, reading) => exclude("excludeFolders", word, reading)),
  "rg-glob": each(rgGlob),
  "rg-type": each(rgType),
} satisfies Record<string, Role>;
