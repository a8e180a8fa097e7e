import { posix } from "node:path";
import { matchesCommand, type ProgramTable } from "./effects/programs/index.js";
import type { CommandReading } from "./effects/programs/types.js";
import type { ParsedAction } from "./operation.js";

export function commandWords(command: string): string[] {
  return command.trim().split(/\s+/);
}

export function startsWithWords(words: readonly string[], prefix: readonly string[]): boolean {
  return prefix.every((word, i) => words[i] === word);
}

/** A permit needs a plain line, each of whose commands starts with listed words. */
export function everyCommand(commands: readonly string[]): (parsed: ParsedAction) => boolean {
  const prefixes = commands.map(commandWords);
  return ({ shell }) =>
    shell?.plain === true &&
    shell.commands.length > 0 &&
    shell.commands.every((words) => prefixes.some((prefix) => startsWithWords(words, prefix)));
}

/** These programs run the command that their arguments name. */
const LAUNCHERS = new Set("sudo doas env command builtin exec nohup nice time timeout xargs npx".split(" "));
const MAX_LAUNCHER_WORDS = 12;

/** A deny or an escalate finds a command by its leading words, and by what its program makes of its words. */
export function anyCommand(
  commands: readonly string[],
  programs: () => ProgramTable,
): (parsed: ParsedAction) => boolean {
  const prefixes = commands.map(commandWords);
  const isMeant = meansAny(commands, programs);
  const isListed = (words: readonly string[]): boolean => {
    const names = words.slice(0, MAX_LAUNCHER_WORDS).map((word) => posix.basename(word));
    return (LAUNCHERS.has(names[0] ?? "") ? names : names.slice(0, 1)).some((name, start) =>
      prefixes.some((prefix) => prefix.every((word, i) => word === words[start + i] || (i === 0 && word === name))),
    );
  };
  return ({ shell, commands: found = [] }) =>
    shell?.commands.some(isListed) === true || found.some(({ words, reading }) => isListed(words) || isMeant(reading));
}

/** Tests whether a command is one of these however it is spelt, as `git -C a push origin -f` is `git push --force`. */
export function meansAny(
  commands: readonly string[],
  programs: () => ProgramTable,
): (reading: CommandReading) => boolean {
  const patterns = commands.map((command) => ({ command, program: commandWords(command)[0] }));
  return (reading) => {
    const [path = "", ...subcommand] = reading.command.split(" ");
    const name = posix.basename(path);
    const named = { ...reading, command: [name, ...subcommand].join(" ") };
    return patterns.some(({ command, program }) => program === name && matchesCommand(command, named, programs()));
  };
}
