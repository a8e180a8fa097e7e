import { posix } from "node:path";
import Big from "big.js";
import type { Clause } from "../schemas/config.js";
import { compileExpression, type Expression } from "./cel.js";
import { possiblyListed, surelyListed } from "./counterparty.js";
import { anyGlob } from "./glob.js";
import type { ParsedAction } from "./operation.js";
import { onHost, possiblyUnder, surelyUnder, type TargetTest } from "./targets/target.js";

type Test = (parsed: ParsedAction) => boolean;
type Money = NonNullable<Clause["match"]["max_amount"]>;

export interface CompiledClause {
  source: Clause;
  position: number;
  /** These cover everything in `match` except `when`. */
  tests: Test[];
  when?: Expression;
}

/** Doubt counts against the agent: a permit needs a certain match, and a deny or an escalate takes a possible one. */
export function compileClause(source: Clause, position: number): CompiledClause {
  const { kind, verb, max_amount, target_prefix, host, counterparty, command, when } = source.match;
  const permits = source.effect === "permit";
  const tests = [
    max_amount && amountTest(max_amount),
    kind && (({ operation }: ParsedAction) => kind.includes(operation.kind)),
    verb && verbTest(verb),
    target_prefix && targetTest(target_prefix.map(permits ? surelyUnder : possiblyUnder)),
    host && targetTest([onHost(host, permits)]),
    counterparty && (permits ? everyCounterparty : anyCounterparty)(counterparty),
    command && (permits ? everyCommand : anyCommand)(command.map(commandWords)),
  ].filter((test) => test !== undefined);
  return { source, position, tests, when: when === undefined ? undefined : compileExpression(when) };
}

export function anyVerb(verbs: readonly string[]): (verb: string) => boolean {
  const matches = anyGlob(verbs.map((verb) => verb.toLowerCase()));
  return (verb) => matches(verb.toLowerCase());
}

function verbTest(verbs: readonly string[]): Test {
  const matches = anyVerb(verbs);
  return ({ operation }) => matches(operation.verb);
}

function amountTest({ value, currency }: Money): Test {
  const ceiling = new Big(value);
  return ({ operation, amount }) => operation.amount?.currency === currency && amount?.lte(ceiling) === true;
}

function targetTest(tests: readonly TargetTest[]): Test {
  return ({ target }) => target !== undefined && tests.some((test) => test(target));
}

function everyCounterparty(patterns: readonly string[]): Test {
  const matches = surelyListed(patterns);
  return ({ operation: { counterparty } }) => counterparty !== undefined && [counterparty].flat().every(matches);
}

function anyCounterparty(patterns: readonly string[]): Test {
  const matches = possiblyListed(patterns);
  return ({ addresses }) => addresses?.some(matches) === true;
}

export function commandWords(command: string): string[] {
  return command.trim().split(/\s+/);
}

export function startsWithWords(words: readonly string[], prefix: readonly string[]): boolean {
  return prefix.every((word, i) => words[i] === word);
}

function everyCommand(prefixes: readonly string[][]): Test {
  return ({ shell }) =>
    shell?.plain === true &&
    shell.commands.length > 0 &&
    shell.commands.every((words) => prefixes.some((prefix) => startsWithWords(words, prefix)));
}

/** These programs run the command that their arguments name. */
const LAUNCHERS = new Set("sudo doas env command builtin exec nohup nice time timeout xargs npx".split(" "));
const MAX_LAUNCHER_WORDS = 12;

/** Also finds the program by a path, as in `/bin/rm`, and behind a launcher, as in `sudo -u root rm`. */
function anyCommand(prefixes: readonly string[][]): Test {
  const isListed = (words: readonly string[]): boolean => {
    const programs = words.slice(0, MAX_LAUNCHER_WORDS).map((word) => posix.basename(word));
    return (LAUNCHERS.has(programs[0] ?? "") ? programs : programs.slice(0, 1)).some((program, start) =>
      prefixes.some((prefix) => prefix.every((word, i) => word === words[start + i] || (i === 0 && word === program))),
    );
  };
  return ({ shell }) => shell?.commands.some(isListed) === true;
}
