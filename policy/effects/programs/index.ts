import { posix } from "node:path";
import type { Programs } from "../../../schemas/programs.js";
import { BUILT_IN } from "./entries/index.js";
import { interpret } from "./interpret.js";
import { readFd } from "./irregular/fd.js";
import { readFind } from "./irregular/find.js";
import { RESPELLINGS } from "./irregular/respellings.js";
import { ParsedCommand } from "./parse.js";
import { indexPrograms, Program, type ProgramTable, splitList } from "./table.js";
import type { CommandReading, ProgramEffect, Word } from "./types.js";
import { isLiteral, quote } from "./words.js";

export type { ProgramTable } from "./table.js";
export type * from "./types.js";
export { isHarmlessVariable, isSecretVariable } from "./variables.js";

const SYSTEM_FOLDER = /^\/(s?bin|usr\/s?bin|usr\/local\/bin|opt\/homebrew\/bin)\/[^/]+$/;
/** `npx` starts the bus's own command under these names too, and a deny on it must still hold. */
const OWN_PACKAGE = /^(escbus|escalation-bus)(@.*)?$/;
const MAX_WORDS = 2000;

let builtIn: ProgramTable | undefined;

/** The built-in entries, and an operator's, which replace those of the same name. */
export function programTable(own?: Programs): ProgramTable {
  builtIn ??= indexPrograms(BUILT_IN);
  return own ? new Map([...builtIn, ...indexPrograms(own)]) : builtIn;
}

/** Says what one simple command does. `input` is the list of files that a pipe feeds to it, if that is known. */
export function readCommand(words: readonly Word[], table = programTable(), input?: readonly Word[]): CommandReading {
  const [first = { text: "" }, ...rest] = words.slice(0, MAX_WORDS);
  if (!isLiteral(first)) return readUnlisted("", rest, { effect: "unknown", reason: "the program isn't known" });
  const name = posix.basename(first.text).replace(OWN_PACKAGE, "escbus");
  const program = table.get(name);
  const isScript = first.text.includes("/") && !SYSTEM_FOLDER.test(first.text);
  const run: ProgramEffect = { effect: "run", path: first };
  const unlisted: ProgramEffect = { effect: "unknown", reason: `the program ${quote(first)} isn't known` };
  const reading = program
    ? readListed(program, rest, input)
    : readUnlisted(isScript ? first.text : name, rest, isScript ? run : unlisted);
  // A file that is named like a known program may be that program, so it meets the same denies, or anything else.
  if (program && isScript)
    reading.effects = [run, ...reading.effects.filter((one) => one.effect !== "run" || one.path)];
  if (words.length > MAX_WORDS) reading.effects.push({ effect: "unknown", reason: `it has over ${MAX_WORDS} words` });
  if (reading.effects.some(({ effect }) => effect !== "read") || reading.inner.length > 0) delete reading.lists;
  return reading;
}

function readListed(program: Program, words: Word[], input: readonly Word[] | undefined): CommandReading {
  const read = (given: Word[]): CommandReading => interpret(new ParsedCommand(program, given), input);
  if (program !== programTable().get(program.name)) return read(words);
  if (program.name === "find" && !new ParsedCommand(program, words).onlyHelp) return readFind(words);
  if (program.name === "fd" || program.name === "fdfind") return readFd(words, read);
  return read(RESPELLINGS.get(program.name)?.(words) ?? words);
}

/** A first operand that looks like a subcommand counts as one, so approving `tool plan` never covers `tool destroy`. */
function readUnlisted(name: string, words: Word[], effect: ProgramEffect): CommandReading {
  const { options, operands } = interpret(new ParsedCommand(new Program(name, { open: true }), words), undefined);
  const [first] = operands;
  const command =
    name && first && isLiteral(first) && /^[a-z][\w:-]*$/.test(first.text) ? `${name} ${first.text}` : name;
  return { command, options, operands, folders: [], effects: [effect], inner: [] };
}

/** Whether the command has the program, subcommand, options and operands of a pattern such as "git push --force". */
export function matchesCommand(pattern: string, reading: CommandReading, table = programTable()): boolean {
  const wanted = readCommand(
    splitList(pattern).map((text) => ({ text })),
    table,
  );
  const [program = ""] = wanted.command.split(" ");
  // Without an entry, an option's value may be taken for the subcommand, so that is looked for among the operands.
  const command = table.has(program) ? wanted.command : program;
  return (
    `${reading.command} `.startsWith(`${command} `) &&
    wanted.options.every((option) => reading.options.includes(option)) &&
    wanted.operands.every(({ text }) => reading.operands.some((operand) => operand.text === text))
  );
}
