import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { basename, sep } from "node:path";
import type { Script } from "./attached.js";
import type { Words } from "./shell-words.js";

const SHELL = /^((ba|da|z|k|c|tc|fi|a)?sh|source|\.|pwsh)$/;
const INTERPRETER =
  /^(python[\d.]*|pypy3?|node(js)?|tsx|ts-node|deno|bun|ruby|perl|php|lua|Rscript|julia|java|osascript|pytest|run)$/;
const TAKES_SCRIPT_BY_OPTION = /^([gmn]?awk|sed|g?make|psql|mysql|sqlite3)$/;
/** After one of these, any later word may be the program. */
const WRAPPER =
  /^(\w+=.*|[!{]|if|then|elif|else|while|until|do|time|exec|command|builtin|env|sudo|doas|nohup|nice|timeout|setsid|stdbuf|watch|xargs|find|busybox|npx|npm|pnpm|yarn|uv|poetry|pipenv|bundle|go)$/;
const SCRIPT_NAME = /\.((ba|z)?sh|py|[cm]?[jt]sx?|rb|pl|php|lua|r|jl|go|java|ps1|awk|sed|sql|mk)$/i;
const INSTALLED = /^\/(usr|s?bin|nix\/store|opt\/homebrew)\//;
const MAX_SHOWN_BYTES = 32 * 1024;

/** The real paths of the regular files that a word may name. */
type FilesNamed = (word: string) => string[];

function scriptsOf(program: string, rest: Words, piped: Words, filesNamed: FilesNamed): string[] {
  const name = basename(program);
  const itself = program.includes("/") ? filesNamed(program).filter((path) => !INSTALLED.test(path)) : [];
  if (TAKES_SCRIPT_BY_OPTION.test(name)) {
    const introduces = /sql/.test(name) ? /^(-f|--file|<)$/ : /^(-f|--file)$/;
    return [...itself, ...rest.filter((_, at) => introduces.test(rest[at - 1] ?? "")).flatMap(filesNamed)];
  }
  if (!SHELL.test(name) && !INTERPRETER.test(name)) return itself;
  const operands = rest.filter((_, at) => !rest[at - 1]?.includes(">"));
  // With its code on the line, an interpreter's other words are data, which is not the reviewer's to see.
  const codeOnLine = operands.some((word) => (SHELL.test(name) ? /^-\w*c$/ : /^-[cemp]$/).test(word));
  const first = codeOnLine ? [] : (operands.map(filesNamed).find((files) => files.length > 0) ?? []);
  const suffix = name.startsWith("python") ? ".py" : name.startsWith("node") ? ".js" : "";
  const byName = operands.map((word) => (SCRIPT_NAME.test(word) ? word : word + suffix));
  const named = [...first, ...byName.filter((word) => SCRIPT_NAME.test(word)).flatMap(filesNamed)];
  return [...itself, ...named, ...(named.length === 0 && !codeOnLine ? piped.flatMap(filesNamed) : [])];
}

/** The files that a line's commands run as code: `sh job.sh`, `./job`, `awk -f sum.awk`, `cat job | sh` and the like. */
export function namedScripts(commands: Words[], filesNamed: FilesNamed): string[] {
  const paths = commands.flatMap((words, index) => {
    const before = commands[index - 1] ?? [];
    const piped = before[0] === "cat" ? before.slice(1) : [];
    const programs =
      WRAPPER.test(basename(words[0] ?? "")) || words[0]?.includes("=") ? words.slice(0, 32) : [words[0]];
    return programs.flatMap((program = "", at) => {
      const isProgram = at === 0 || /^\.\.?\/./.test(program) || SCRIPT_NAME.test(program) || !program.includes("/");
      const known = SHELL.test(basename(program)) || INTERPRETER.test(basename(program));
      const isFolder = program === "." && words[0] === "find";
      return (isProgram || known) && !isFolder ? scriptsOf(program, words.slice(at + 1), piped, filesNamed) : [];
    });
  });
  return [...new Set(paths)];
}

/** `source .env` must not copy the secrets to the bus, even if the call is then denied. */
function mayHoldSecrets(path: string): boolean {
  const name = basename(path);
  if (/(^|[._-])(env|secrets?|credentials?|pem|key)($|[._-])|^id_/i.test(name)) return true;
  return (name.startsWith(".") || path.startsWith(`${homedir()}${sep}.`)) && !SCRIPT_NAME.test(name);
}

export async function readScript(path: string, withText: boolean, signal: AbortSignal): Promise<Script> {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  let beginning: Buffer | undefined;
  let bytes = 0;
  for await (const chunk of createReadStream(path, { signal })) {
    beginning ??= chunk.subarray(0, MAX_SHOWN_BYTES);
    bytes += chunk.length;
    hash.update(chunk);
  }
  const shown = withText && !mayHoldSecrets(path) && !beginning?.includes(0);
  return { sha256: hash.digest("hex"), bytes, ...(shown && { text: beginning?.toString() ?? "" }) };
}
