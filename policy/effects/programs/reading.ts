import type { OptionRule, ProgramEffectName } from "../../../schemas/programs.js";
import type { ParsedCommand } from "./parse.js";
import { splitList } from "./table.js";
import type { InnerCommand, ProgramEffect, Reach, Word } from "./types.js";

/** Says what the given words do. It is called with none for a role that stands alone, as in `does: fetch`. */
export type Role = (words: Word[], reading: Reading) => void;

/** A role that treats each word alike. */
export function each(role: (word: Word, reading: Reading) => void): Role {
  return (words, reading) => {
    for (const word of words) role(word, reading);
  };
}

/** Collects what a command does while the roles of its words are applied. */
export class Reading {
  readonly effects: ProgramEffect[] = [];
  readonly inner: InnerCommand[] = [];
  readonly folders: Word[] = [];
  /** The filters that the options have set so far. */
  readonly filters: Reach = {};
  /** What the options bring back into reach: hidden, ignored, links or filtered. */
  readonly reaches: Set<string>;
  /** Set once the operands are reached, if they count with all beneath them. Options' values never do. */
  recursive: Reach | undefined;

  constructor(
    readonly parsed: ParsedCommand,
    readonly rules: OptionRule[],
    readonly input: readonly Word[] | undefined,
  ) {
    this.reaches = new Set(rules.flatMap((rule) => splitList(rule.reaches)));
  }

  get reach(): Reach {
    const skips = splitList(this.parsed.program.entry.skips).filter((kind) => !this.reaches.has(kind));
    return {
      ...(!this.reaches.has("filtered") && this.filters),
      ...(skips.includes("hidden") && { skipsHidden: true }),
      ...(skips.includes("ignored") && { skipsIgnored: true }),
      ...(this.reaches.has("links") && { followsLinks: true }),
    };
  }

  add(effect: ProgramEffect): void {
    this.effects.push(effect);
  }

  unknown(reason: string): void {
    this.add({ effect: "unknown", reason });
  }

  /** Adds an effect on a path, and on what lies beneath it where the command or the word says so. */
  touch(effect: ProgramEffectName, word: Word, more: Partial<ProgramEffect> = {}): void {
    const { beneath, listed: _listed, ...path } = word;
    // A name filter chooses the folders that a recursive program starts from, and nothing within them.
    const recursive = beneath && this.recursive ? unfiltered(beneath, this.recursive) : (beneath ?? this.recursive);
    this.add({ effect, path, ...(recursive && { recursive }), ...more });
    if (word.unknown) this.unknown("a path's value isn't known");
  }
}

function unfiltered(outer: Reach, inner: Reach): Reach {
  return outer.followsLinks || inner.followsLinks ? { followsLinks: true } : {};
}
