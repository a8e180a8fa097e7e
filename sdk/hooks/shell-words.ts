import { homedir } from "node:os";

/** The words of one simple command, without their quotes. A redirection's operator is a word of its own. */
export type Words = string[];

const TOKEN = /(?:[^\s;&|<>()`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|[<>]+[&|]?|[;&|()`\n]/gs;
const SEPARATOR = /^[;&|()`\n]$/;
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;
const VARIABLE = /\$\{(\w+)\}|\$(\w+)/;
const ALTERNATIVES = /\{([^{}]*,[^{}]*)\}/;
/** Quoted JSON and code are full of braces, which the shell does not expand. */
const LOOKS_LIKE_CODE = /["'\n]|, /;
const MAX_DEPTH = 4;
const MAX_SPELLINGS = 256;

function unquoted(token: string): string {
  return token.replace(QUOTED, (_, escaped?: string, single?: string, double?: string) =>
    escaped === "\n" ? "" : (escaped ?? single ?? double?.replace(/\\(["$`\\])/g, "$1") ?? ""),
  );
}

function split(line: string, depth: number): Words[] {
  const commands: Words[] = [[]];
  const inner: Words[][] = [];
  for (const [token] of line.matchAll(TOKEN)) {
    if (SEPARATOR.test(token)) {
      commands.push([]);
      continue;
    }
    const [words, word] = [commands.at(-1) as Words, unquoted(token)];
    const holdsCommands = /^(-\w*c|eval|<<<)$/.test(words.at(-1) ?? "") || /\$\(|`|\n/.test(word);
    if (holdsCommands && word !== token && depth < MAX_DEPTH) inner.push(split(word, depth + 1));
    if (word !== "") words.push(word);
  }
  return [...commands, ...inner.flat()].filter((words) => words.length > 0);
}

function valuesOfVariables(commands: Words[]): Map<string, string[]> {
  const values = new Map([
    ["HOME", [homedir()]],
    ["PWD", ["."]],
  ]);
  const add = (name: string, more: string[]): unknown =>
    values.set(name, [...new Set([...(values.get(name) ?? []), ...more])].slice(0, MAX_SPELLINGS + 1));
  for (const words of commands) {
    const loop = words.indexOf("for");
    if (loop >= 0 && words[loop + 2] === "in") add(words[loop + 1] as string, words.slice(loop + 3));
    for (const word of words) {
      const [, name, value] = /^(\w+)=(.*)/.exec(word) ?? [];
      if (name && value) add(name, [value, ...value.split(" ")]);
    }
  }
  return values;
}

/** Every word that this one may become, through the line's own variables and `{a,b}`. It stops at the limit. */
function spellings(word: string, values: Map<string, string[]>): string[] {
  const found = [word];
  for (const each of found) {
    if (found.length > MAX_SPELLINGS) break;
    const variable = VARIABLE.exec(each);
    const braces = LOOKS_LIKE_CODE.test(each) ? null : ALTERNATIVES.exec(each);
    const part = (variable ?? braces)?.[0] ?? "";
    const choices = variable
      ? values.get(variable[1] ?? variable[2] ?? "")?.filter((value) => !value.includes(part))
      : braces?.[1]?.split(",");
    found.push(...(choices ?? []).map((choice) => each.replace(part, () => choice)));
  }
  return found;
}

/**
 * Finds the words of a shell line that may name files, and errs towards too many. The gate has the real parser, which
 * would double the time that the hook takes to start. The result is `partial` if some words could not be worked out.
 */
export function shellWords(line: string): { commands: Words[]; partial: boolean } {
  // A lone quote in a comment or a here-document misleads the first reading, so such lines are also read one by one.
  const texts = /#|<</.test(line) ? new Set([line, ...line.split("\n")]) : [line];
  const written = [...texts].flatMap((text) => split(text, 0));
  const values = valuesOfVariables(written);
  let partial = /\$'[^']*\\[xuU0-7]/.test(line);
  const commands = written.map((words) =>
    words.flatMap((word) => {
      const found = word.length > 4096 ? [] : spellings(word, values);
      partial ||= found.length > MAX_SPELLINGS;
      return found.length > 1 ? found.slice(1).filter((each) => !VARIABLE.test(each)) : found;
    }),
  );
  return { commands, partial };
}
