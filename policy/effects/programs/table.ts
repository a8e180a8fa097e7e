import type { OptionRule, ProgramEntry, Programs } from "../../../schemas/programs.js";

export interface Option {
  /** The first spelling, which stands for all of them. */
  name: string;
  /** "=" takes a value, "==" takes two, and "=?" takes one only if it is attached. */
  takes: "" | "=" | "==" | "=?";
  rule?: OptionRule;
}

export function splitList(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}

/** An entry, whose options and subcommands are indexed when a command first needs them. */
export class Program {
  #options: Map<string, Option> | undefined;
  #commands: ProgramTable | undefined;

  constructor(
    readonly name: string,
    readonly entry: ProgramEntry,
    readonly parent?: Program,
  ) {}

  get options(): Map<string, Option> {
    this.#options ??= this.#indexOptions();
    return this.#options;
  }

  /** A subcommand inherits only the spellings of help, since `-v` and its like mean other things there. */
  get help(): string[] {
    if (this.entry.help !== undefined) return splitList(this.entry.help);
    return this.parent?.help.filter((word) => word === "--help" || word === "-h") ?? [];
  }

  subcommand(name: string): Program | undefined {
    this.#commands ??= indexPrograms(this.entry.commands ?? {}, this);
    return this.#commands.get(name);
  }

  get sharesOptions(): boolean {
    return this.entry.shared ?? this.parent?.sharesOptions ?? false;
  }

  #indexOptions(): Map<string, Option> {
    const options = new Map(this.parent?.sharesOptions ? this.parent.options : []);
    const add = (list: string | undefined, rule?: string | OptionRule): void => {
      for (const group of splitList(list)) {
        const takes = (/=[=?]?$/.exec(group)?.[0] ?? "") as Option["takes"];
        const spellings = group.slice(0, group.length - takes.length).split("|");
        const option: Option = { name: spellings[0] ?? group, takes };
        if (rule) option.rule = typeof rule === "string" ? { [takes ? "value" : "adds"]: rule } : rule;
        for (const spelling of spellings) options.set(spelling, option);
      }
    };
    add(this.entry.flags);
    for (const [list, rule] of Object.entries(this.entry.options ?? {})) add(list, rule);
    return options;
  }
}

export type ProgramTable = ReadonlyMap<string, Program>;

/** Aliases of a subcommand take its first name. Programs that share an entry keep their own names. */
export function indexPrograms(programs: Programs, parent?: Program): ProgramTable {
  const table = new Map<string, Program>();
  for (const [key, entry] of Object.entries(programs)) {
    const names = key.split("|");
    for (const name of names) {
      table.set(name, new Program(parent ? `${parent.name} ${names[0]}` : name, entry, parent));
    }
  }
  return table;
}
