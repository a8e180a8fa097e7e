import { posix } from "node:path";
import type { Assignment, Command } from "unbash";
import { type ProgramTable, readCommand } from "../programs/index.js";
import type { CommandReading, Word } from "../programs/types.js";
import { SHELLS } from "./approved-name.js";
import { assign, assignmentIn, BUILTINS } from "./builtins.js";
import { addCommandEffects, atRepositoryRoot } from "./command.js";
import type { Findings } from "./findings.js";
import { keepsLines } from "./line-filters.js";
import { inFolder } from "./paths.js";
import { followRedirects } from "./redirects.js";
import { always, either, merged, type Outcome, type Scope, UNKNOWN_WORD } from "./scope.js";
import { type Expansion, expandValue, expandWord } from "./words.js";

const MAX_WRAPPERS = 12;
/** These run their command in the shell itself, where it can change the folder and the variables. */
const IN_SAME_SHELL = new Set(["eval", "command", "builtin", "time"]);

/** A simple command needs this much of the walk that it is part of. */
export interface Walk {
  findings: Findings;
  programs: ProgramTable;
  isNested: boolean;
  expansion(scope: Scope): Expansion;
  line(text: string, scope: Scope): Scope;
}

/** A pipe brings these to a command. */
export interface Input {
  files?: Word[];
  isFetched?: boolean;
}

export interface Result extends Outcome {
  /** This is all that the command prints, if that is known. */
  prints?: Word[];
}

export function runSimpleCommand(node: Command, scope: Scope, input: Input, walk: Walk): Result {
  const { findings } = walk;
  const [context, fetches] = [walk.expansion(scope), findings.fetches];
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
    word.type === "Word" ? expandWord(word, context) : [withName(word.name, assignedValue(word, context))],
  );
  const texts = followRedirects(node.redirects, context, walk.isNested);
  let inner = scope;
  for (const each of node.prefix) {
    if (each.type !== "Assignment") continue;
    const value = assignedValue(each, walk.expansion(inner));
    // `IFS= read` is how a loop reads whole lines, and it lasts only for that command.
    if (each.name !== "IFS" || words[0]?.text !== "read")
      inner = assign(inner, each.name, value, words.length > 0, findings);
  }
  if (words.length === 0) return always(inner);
  const isRedirected = node.redirects.some((each) => !/^2$/.test(String(Object(each.descriptor).value)));
  const files = isRedirected ? undefined : input.files;
  const isFetched = input.isFetched || findings.fetches > fetches;
  const result = runWords(words, scope, { files, texts, isFetched, depth: 0 }, walk);
  // Whether an assignment outlives its command depends on the shell and the command.
  if (inner !== scope) return always(merged(either(result), inner));
  return isRedirected ? { ok: result.ok, failed: merged(result.failed, scope) } : result;
}

function withName(name: string, value: Word): Word {
  return value.beneath ? { text: `${name}=`, unknown: "one" } : { ...value, text: `${name}=${value.text}` };
}

function assignedValue({ value, index, append, text }: Assignment, context: Expansion): Word {
  if (index || (value.type === "ArrayValue" && value.elements.some((word) => word.text.startsWith("[")))) {
    context.findings.unknown(`the assignment ${text}`);
  }
  const values = (value.type === "Word" ? [value] : value.elements).map((word) => expandValue(word, context));
  return (value.type === "Word" && !index && !append && values[0]) || UNKNOWN_WORD;
}

interface Call extends Input {
  texts: Word[];
  depth: number;
}

function runWords(words: Word[], scope: Scope, call: Call, walk: Walk): Result {
  const { findings } = walk;
  const [program = UNKNOWN_WORD, ...args] = words;
  findings.spend("commands to follow");
  findings.spend("words to expand", words.length);
  const reading = readCommand(words, walk.programs, call.files);
  findings.commands.push({ words: words.map(({ text }) => text), reading });
  const builtin = program.unknown ? undefined : BUILTINS.get(program.text);
  if (builtin) return runBuiltin(builtin(args, scope, findings), reading, args, scope, findings);

  const own = reading.folders.reduce((outer, folder) => inFolder(outer, folder, findings), scope);
  const name = posix.basename(program.text);
  addCommandEffects(reading, [...args, ...call.texts], walk.programs.has(name), own, findings);
  if (call.isFetched && reading.effects.some(({ effect }) => effect === "run")) {
    findings.add({ effect: "install", command: reading.command, reading, unrepeatable: true });
  }
  const readsScript = SHELLS.has(name) && reading.inner.length === 0;
  const scripts = readsScript ? call.texts.map((line) => ({ line })) : [];
  const sharesShell = IN_SAME_SHELL.has(program.text);
  let after = scope;
  for (const inner of [...reading.inner, ...scripts]) {
    let left = own;
    if (call.depth >= MAX_WRAPPERS) findings.unknown(`more than ${MAX_WRAPPERS} commands inside each other`);
    else if ("words" in inner) left = runInner(inner.words, own, { ...call, files: undefined }, walk);
    else if (inner.line.unknown || inner.line.glob || inner.line.beneath)
      findings.unknown("a shell line that isn't known");
    else left = walk.line(inner.line.text, sharesShell ? own : inNewShell(own));
    if (sharesShell) after = merged(after, left);
  }
  return { ...always(after), prints: keepsLines(reading) ? call.files : printedBy(words, reading, scope, findings) };
}

function runBuiltin(
  outcome: Outcome | undefined,
  reading: CommandReading,
  args: Word[],
  scope: Scope,
  findings: Findings,
): Outcome {
  const { command } = reading;
  if (outcome) findings.add({ effect: "read", command, reading });
  else if (command !== "read" && args.every(({ text }) => /^-[px]$/.test(text))) {
    // With no name to set, these print every variable.
    findings.add({ effect: "read", command, reading, marks: ["secret"] });
  } else findings.add({ effect: "unknown", command, reading, reason: "it changes the shell", unrepeatable: true });
  return outcome ?? always({ ...scope, variables: new Map() });
}

function runInner(words: Word[], scope: Scope, call: Call, walk: Walk): Scope {
  const start = words.findIndex((word) => !assignmentIn(word));
  for (const word of start < 0 ? words : words.slice(0, start)) {
    const [name = "", value = UNKNOWN_WORD] = assignmentIn(word) ?? [];
    assign(scope, name, value, true, walk.findings);
  }
  return start < 0 ? scope : either(runWords(words.slice(start), scope, { ...call, depth: call.depth + 1 }, walk));
}

function inNewShell({ folders, variables }: Scope): Scope {
  return { folders, variables: new Map([...variables].filter(([name]) => name === "HOME")) };
}

function printedBy(words: Word[], reading: CommandReading, scope: Scope, findings: Findings): Word[] | undefined {
  const line = words.length <= 3 && words.every(({ unknown }) => !unknown) && words.map(({ text }) => text).join(" ");
  const isRoot = line === "git rev-parse --show-toplevel";
  if (!isRoot && line !== "pwd") return reading.folders.length === 0 ? reading.lists : undefined;
  const [folder, other] = (isRoot ? atRepositoryRoot(scope, findings) : scope).folders;
  return folder?.text && !other && (!isRoot || findings.folders.projectOf(folder.text)) ? [folder] : undefined;
}
