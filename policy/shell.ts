import {
  type Command,
  forEachChild,
  type ParsedScript,
  parse,
  type Redirect,
  type SyntaxNode,
  type WordPart,
} from "unbash";
import { Denial } from "./denial.js";
import { assertCheapToParse, tooComplex } from "./shell-limits.js";

const MAX_SHELL_COMMANDS = 256;
const MAX_SYNTAX_DEPTH = 48;

export interface ShellLine {
  /** These are the words of every command, at any depth, with quoting removed. */
  commands: string[][];
  /** This is true if those words are all that the line does. Only a plain line can meet a permit. */
  plain: boolean;
  script: ParsedScript;
}

/** This syntax runs nothing, sets nothing and writes nothing of its own. Whatever isn't listed is not plain. */
const PLAIN_SYNTAX: ReadonlySet<string> = new Set<SyntaxNode["type"]>([
  "Script",
  "Statement",
  "AndOr",
  "Pipeline",
  "Negation",
  "Time",
  "Subshell",
  "BraceGroup",
  "CompoundList",
  "If",
  "Elif",
  "Redirected",
  "Command",
  "Word",
  "Literal",
  "Glob",
  "SingleQuoted",
  "DoubleQuoted",
  "FileDescriptor",
  "HereString",
  "HereDoc",
  "HereDocDelimiter",
  "HereDocBody",
]);

export function readShellLine(source: string): ShellLine {
  assertCheapToParse(source);
  // A shell drops a NUL or stops at it, so it would run other words than the ones read here.
  if (source.includes("\0")) throw new Denial("invalid_request", "The shell line holds a NUL character. Remove it.");
  const line: ShellLine = { commands: [], plain: true, script: parse(source) };
  const visit = (node: SyntaxNode, depth: number): void => {
    if (depth > MAX_SYNTAX_DEPTH) throw tooComplex(`${MAX_SYNTAX_DEPTH} levels of syntax`);
    if (node.type === "DoubleQuoted" && quotedHereDocument(node) !== undefined) return;
    if (!isPlain(node)) line.plain = false;
    if (node.type === "Command" && node.name && line.commands.push(wordsOf(node)) > MAX_SHELL_COMMANDS) {
      throw tooComplex(`${MAX_SHELL_COMMANDS} commands`);
    }
    forEachChild(node, (child) => visit(child, depth + 1));
  };
  visit(line.script, 1);
  return line;
}

function isPlain(node: SyntaxNode): boolean {
  if (node.type === "Script") return !node.errors?.length;
  if (node.type === "Redirect") return touchesNoFile(node);
  // Shells disagree on numeric escapes, and Bash cuts the word at one that gives a NUL.
  if (node.type === "AnsiCQuoted") return !/\\[^nrt\\']/.test(node.text);
  return PLAIN_SYNTAX.has(node.type);
}

function touchesNoFile({ operator, target }: Redirect): boolean {
  return (
    target?.text === "/dev/null" || ((operator === ">&" || operator === "<&") && /^(\d|-)$/.test(target?.text ?? ""))
  );
}

function wordsOf({ name, args }: Command): string[] {
  return [...(name ? [name] : []), ...args].map((word) => {
    if (word.type === "Assignment") return word.text;
    const texts = word.parts?.map(quotedHereDocument) ?? [];
    if (texts.every((text) => text === undefined)) return word.value;
    return (word.parts ?? []).map((part, i) => texts[i] ?? ("value" in part ? part.value : part.text)).join("");
  });
}

const HERE_DOCUMENT = /^"\$\(cat <<[ ]?(['"])(\w+)\1\n((?:.*\n)??)\2\n[ \t]*\)"$/s;

/** Returns the text of `"$(cat <<'EOF' … EOF)"`, which is how coding agents pass a commit message. */
export function quotedHereDocument(part: WordPart): string | undefined {
  if (part.type !== "DoubleQuoted") return undefined;
  const [, , delimiter, body] = HERE_DOCUMENT.exec(part.text) ?? [];
  if (delimiter === undefined || body === undefined) return undefined;
  // Inside `$( )`, Bash also ends the document at a line that only starts with the delimiter, and runs what follows.
  return `\n${body}`.includes(`\n${delimiter}`) ? undefined : body.trimEnd();
}
