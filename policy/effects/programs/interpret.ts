import type { OptionRule, RoleName } from "../../../schemas/programs.js";
import { glob } from "../../glob.js";
import type { GivenOption, ParsedCommand } from "./parse.js";
import { Reading } from "./reading.js";
import { ROLES } from "./roles/index.js";
import { splitList } from "./table.js";
import type { CommandReading, ProgramEffect, Word } from "./types.js";
import { expands, isLiteral, quote, sliceWord } from "./words.js";

/** Each filter is later compared with each guard for each path, so their number multiplies the cost. */
const MAX_RULED_OPTIONS = 48;

interface RuledWord {
  rule: OptionRule;
  value?: Word | undefined;
}

/** Applies an entry's rules to a parsed command. */
export function interpret(parsed: ParsedCommand, input: readonly Word[] | undefined): CommandReading {
  const { entry } = parsed.program;
  const options = parsed.options.filter(({ rule }) => rule);
  const ruled = [
    ...options.slice(0, MAX_RULED_OPTIONS).flatMap(rulesOfOption),
    ...parsed.operands.flatMap((operand) => findCase(entry.cases, operand) ?? []),
  ];
  const rules = ruled.map(({ rule }) => rule);
  const reading = new Reading(parsed, rules, input);
  for (const problem of parsed.problems) reading.unknown(problem);
  if (options.length > MAX_RULED_OPTIONS) reading.unknown(`it has over ${MAX_RULED_OPTIONS} options that matter`);
  for (const { rule, value } of ruled) {
    if (value) apply(rule.value, [value], reading);
    apply(rule.adds, [], reading);
  }
  const beforeOperands = reading.effects.length;
  if (!parsed.onlyHelp && parsed.unknownSubcommand === undefined) {
    if (entry.recursive || rules.some((rule) => rule.recursive)) reading.recursive = reading.reach;
    for (const roles of chosen("operands", reading)) applyOperands(splitList(roles), reading);
    for (const roles of chosen("does", reading)) apply(roles, [], reading);
  }
  const listing = [entry, ...rules].flatMap(({ lists }) => lists ?? []);
  const listed = reading.effects.slice(beforeOperands);
  return {
    command: commandName(parsed),
    options: [...new Set([...parsed.options.flatMap(spell), ...rules.flatMap((rule) => splitList(rule.implies))])],
    operands: parsed.operands,
    folders: reading.folders,
    effects: finish(reading),
    inner: reading.inner,
    ...(listing.length > 0 && listing.every(Boolean) && listed.length > 0 && { lists: listed.flatMap(asListedWord) }),
  };
}

function commandName({ program, unknownSubcommand, options, operands }: ParsedCommand): string {
  const named = options.flatMap(({ name, rule, value }) => (rule?.named ? [name, value?.text] : []));
  return [program.name, unknownSubcommand, ...named, program.entry.named && operands[0]?.text]
    .filter(Boolean)
    .join(" ");
}

function spell({ name, value }: GivenOption): string[] {
  return value && !value.unknown ? [name, `${name}=${value.text}`] : [name];
}

function asListedWord({ path, recursive }: ProgramEffect): Word[] {
  return path ? [{ ...path, ...(recursive && { beneath: recursive }) }] : [];
}

/** A case that matches takes the place of the option's own `value`. */
function rulesOfOption({ rule, value }: GivenOption): RuledWord[] {
  if (!rule) return [];
  const matched = value && findCase(rule.cases, value);
  return matched ? [{ rule }, matched] : [{ rule, value }];
}

function findCase(cases: OptionRule["cases"], word: Word): RuledWord | undefined {
  if (!cases) return undefined;
  if (word.unknown) return { rule: { value: "unknown" }, value: word };
  for (const [key, rule] of Object.entries(cases)) {
    const pattern = key.split("|").find((choice) => glob(choice.toLowerCase())(word.text.toLowerCase()));
    if (pattern === undefined) continue;
    const value = pattern.endsWith("*") && pattern.indexOf("*") === pattern.length - 1 ? pattern.length - 1 : 0;
    return { rule: typeof rule === "string" ? { value: rule } : rule, value: sliceWord(word, value) };
  }
  // A glob that matches no case as text may still expand to a name that does.
  return word.glob && !word.text.includes("/") ? { rule: { value: "unknown" }, value: word } : undefined;
}

/** Options replace the entry's own field. If several do, all of them count, since it isn't known which one wins. */
function chosen(field: "does" | "operands" | "otherwise", { rules, parsed }: Reading): string[] {
  const replacements = new Set(rules.flatMap((rule) => rule[field] ?? []));
  return replacements.size > 0 ? [...replacements] : [parsed.program.entry[field] ?? ""];
}

function apply(roles: string | undefined, words: Word[], reading: Reading): void {
  for (const role of splitList(roles)) {
    const [name, ...value] = role.split(":");
    ROLES[name as RoleName](value.length > 0 ? [{ text: value.join(":") }] : words, reading);
  }
}

function applyOperands(roles: string[], reading: Reading): void {
  const { operands, spilled, program } = reading.parsed;
  const repeatedAt = roles.findIndex((role) => role.endsWith("..."));
  const leading = repeatedAt < 0 ? roles : roles.slice(0, repeatedAt);
  const trailing = repeatedAt < 0 ? [] : roles.slice(repeatedAt + 1);
  const middle = operands.slice(leading.length);
  const last = middle.splice(Math.max(0, middle.length - trailing.length));
  const single = [...operands.slice(0, leading.length), ...last];
  for (const [at, word] of single.entries()) apply([...leading, ...trailing][at], [word], reading);

  const overflow = [...single.filter(expands), ...spilled];
  const repeated = roles[repeatedAt]?.slice(0, -3);
  if (middle.length === 0 && (repeated || operands.length === 0)) {
    for (const role of chosen("otherwise", reading)) apply(role, [], reading);
  }
  if (!repeated || repeated.endsWith("command")) {
    const [extra] = repeated ? overflow : [...middle, ...overflow];
    if (extra && !program.entry.open) reading.unknown(`${quote(extra)} may be more operands than are known`);
    if (repeated && middle.length > 0) apply(repeated, middle, reading);
  } else if (middle.length + overflow.length > 0) {
    const replacements = reading.rules.flatMap((rule) => rule.files ?? []);
    apply(replacements.join(" ") || repeated, [...middle, ...overflow], reading);
  }
}

function finish({ effects, inner, parsed }: Reading): ProgramEffect[] {
  const words = [...parsed.operands, ...parsed.options.flatMap((option) => option.value ?? [])];
  // A value that the gate can't see may be local data, which the request would carry away.
  const sends = effects.some(({ effect }) => effect === "send") || words.some((word) => !isLiteral(word) && !word.glob);
  let all = effects.map((one): ProgramEffect => (sends && one.effect === "fetch" ? { ...one, effect: "send" } : one));
  if (all.some(({ effect, host }) => effect === "send" && host)) {
    all = all.filter(({ effect, host, destroys }) => effect !== "send" || host || destroys);
  }
  if (all.length === 0 && inner.length === 0) return [{ effect: "read" }];
  return [...new Map(all.map((one) => [JSON.stringify(one), one])).values()];
}
