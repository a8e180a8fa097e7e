import type { Option, Program } from "./table.js";
import type { Word } from "./types.js";
import { expands, isLiteral, quote, sliceWord } from "./words.js";

export interface GivenOption extends Option {
  value?: Word;
}

/** A command's words, sorted into its subcommand, options and operands. */
export class ParsedCommand {
  readonly options: GivenOption[] = [];
  readonly operands: Word[] = [];
  /** Values of options that may also end up as operands. */
  readonly spilled: Word[] = [];
  readonly problems: string[] = [];
  /** How many operands came before `--`, if it was given. */
  beforeDashes: number | undefined;
  unknownSubcommand: string | undefined;
  onlyHelp = false;
  /** The words still to read, last first. */
  readonly #rest: Word[];
  #optionsEnded = false;

  constructor(
    public program: Program,
    words: readonly Word[],
  ) {
    this.#rest = words.toReversed();
    this.#enter(program);
    for (let word = this.#rest.pop(); word; word = this.#rest.pop()) this.#read(word);
  }

  has(name: string): boolean {
    return this.options.some((option) => option.name === name);
  }

  values(name: string): Word[] {
    return this.options.flatMap((option) => (option.name === name && option.value ? [option.value] : []));
  }

  #enter(program: Program): void {
    const [only] = this.#rest;
    this.program = program;
    this.#optionsEnded = program.entry.style === "text";
    if (only && this.#rest.length === 1 && isLiteral(only) && program.help.includes(only.text)) {
      this.onlyHelp = true;
      this.#rest.pop();
      this.options.push({ name: only.text, takes: "" });
    }
  }

  #read(word: Word): void {
    const whole = isLiteral(word) ? this.program.options.get(word.text) : undefined;
    if (this.#optionsEnded) this.#operand(word);
    else if (word.text === "--" && isLiteral(word)) {
      this.#optionsEnded = true;
      this.beforeDashes = this.operands.length;
      if (whole) this.options.push(whole);
    } else if (whole) this.#give(whole, undefined);
    else if (word.text.startsWith("--") || (this.program.entry.style === "words" && /^-./.test(word.text))) {
      this.#long(word);
    } else if (/^-./.test(word.text)) this.#bundle(word);
    else {
      this.#checkNotOption(word);
      this.#operand(word);
    }
  }

  #checkNotOption(word: Word): void {
    const { open, wildcards, operands } = this.program.entry;
    if (open || (wildcards && operands === "text...")) return;
    if (word.unknown === "many" || (word.unknown && /^-?$/.test(word.text))) {
      this.problems.push("a word whose value isn't known may be an option");
    } else if (!wildcards && (word.listed || (word.glob && /^[*?[]/.test(word.text)))) {
      this.problems.push(`a file's name from ${quote(word)} may be taken for an option`);
    }
  }

  #operand(word: Word): void {
    const { commands, operands, style } = this.program.entry;
    const mayBeSubcommand = commands && this.operands.length === 0 && this.unknownSubcommand === undefined;
    if (mayBeSubcommand && !(operands && this.#optionsEnded)) {
      const subcommand = isLiteral(word) ? this.program.subcommand(word.text) : undefined;
      if (subcommand) {
        const ended = this.#optionsEnded;
        this.#enter(subcommand);
        if (ended) this.problems.push('"--" comes before the subcommand');
        return;
      }
      if (!operands || !isLiteral(word)) {
        this.unknownSubcommand = word.text;
        this.problems.push(`the subcommand ${quote(word)} isn't known`);
        return;
      }
    }
    this.operands.push(word);
    if (style === "ordered" || style === "words") this.#optionsEnded = true;
  }

  #long(word: Word): void {
    const equals = word.text.indexOf("=");
    const spelling = equals < 0 ? word.text : word.text.slice(0, equals);
    const value = equals < 0 ? undefined : sliceWord(word, equals + 1);
    const option = value || isLiteral(word) ? this.#findLong(spelling) : undefined;
    if (!option) this.#unlisted(spelling);
    else if (value && !option.takes && (option.rule || !/^(true|false)$/.test(value.text))) {
      this.options.push({ name: option.name, takes: "" });
      this.problems.push(`the option ${option.name} isn't known to take a value`);
    } else this.#give(option, value);
  }

  #findLong(spelling: string): Option | undefined {
    const { options, entry } = this.program;
    const exact = options.get(spelling) ?? (entry.style === "words" ? options.get(spelling.slice(1)) : undefined);
    if (exact) return exact;
    const negated = entry.negations && spelling.startsWith("--no-") && options.get(`--${spelling.slice(5)}`);
    if (negated && !negated.rule) return { name: spelling, takes: "" };
    if (entry.open) return undefined;
    const longer = new Set([...options].filter(([name]) => name.startsWith(spelling)).map(([, option]) => option));
    if (longer.size !== 1) return undefined;
    // The program may have an unlisted option of exactly this name. The guess still lets a deny see the full one.
    if (entry.style !== "getopt") this.problems.push(`the option ${quote({ text: spelling })} isn't known`);
    return [...longer][0];
  }

  #bundle(word: Word): void {
    const { options, entry } = this.program;
    let afterDigit = false;
    for (let at = 1; at < word.text.length; at++) {
      const spelling = `-${word.text[at]}`;
      const option = options.get(spelling);
      if (!option && /\d/.test(spelling) && options.has("-NUMBER")) afterDigit = true;
      else if (!option || (afterDigit && option.takes)) {
        this.#unlisted(spelling);
        // The rest may be this option's value, so it can only be searched for options where any is accepted.
        if (!entry.open) return;
      } else if (option.takes) {
        // Only getopt keeps the "=" of `-f=x` in the value.
        const from = word.text[at + 1] === "=" && entry.style !== "getopt" ? at + 2 : at + 1;
        const attached = at + 1 < word.text.length || !isLiteral(word);
        if (word.unknown && at + 1 === word.text.length) this.problems.push(`${spelling} may have an empty value`);
        this.#give(option, attached ? sliceWord(word, from) : undefined);
        return;
      } else this.#give(option, undefined);
    }
    if (!isLiteral(word)) this.#unlisted(word.text);
  }

  #unlisted(spelling: string): void {
    this.options.push({ name: spelling, takes: "" });
    if (!this.program.entry.open) this.problems.push(`the option ${quote({ text: spelling })} isn't known`);
  }

  #give(option: Option, attached: Word | undefined): void {
    let value = attached;
    if (!value && (option.takes === "=" || option.takes === "==")) value = this.#nextValue(option);
    if (option.takes === "==") value = this.#nextValue(option);
    if (value?.unknown === "many" && !this.program.entry.open) {
      this.problems.push(`the value of ${option.name} may be several words`);
    }
    this.options.push(value ? { ...option, value } : option);
    if (option.rule?.last) this.#optionsEnded = true;
  }

  #nextValue(option: Option): Word | undefined {
    const value = this.#rest.pop();
    if (!value) return undefined;
    // Versions of a program differ on which options take a value, so one that could hide a harmful option isn't trusted.
    if (!option.rule && this.#looksLikeRuledOption(value.text)) {
      this.problems.push(`${quote(value)} may be an option, or the value of ${option.name}`);
    }
    // A second match of a glob with a slash is a path, which no program takes for a subcommand.
    if (option.rule?.value === "folder" && value.glob && this.program.entry.commands && /^[\w./].*\//.test(value.text))
      return value;
    if (expands(value)) this.#checkNotOption(value);
    // BSD's core utilities stop reading options at the first operand, and open every later word as a file.
    const { style, operands } = this.program.entry;
    const lateForBsd = style === "getopt" && operands === "read..." && this.operands.length > 0;
    if (expands(value) || (lateForBsd && !/^[-+]?\d*$/.test(value.text))) this.spilled.push(value);
    return value;
  }

  #looksLikeRuledOption(text: string): boolean {
    if (!/^-[-\w=./]+$/.test(text.split("=")[0] ?? "") || this.program.entry.open) return false;
    const spellings = text.startsWith("--") ? [] : [...text.slice(1)].map((letter) => `-${letter}`);
    return [text.split("=")[0] ?? "", ...spellings].some((spelling) => this.program.options.get(spelling)?.rule);
  }
}
