import { shortened } from "../../../schemas/visible.js";
import { tooComplex } from "../../shell-limits.js";
import type { KnownFolders } from "../folders.js";
import { type FoundEffect, unknownEffect } from "../found.js";
import type { CommandReading } from "../programs/types.js";

/** Loops and variables make a short line long, so the limits count what it expands to. */
const LIMITS = {
  effects: 256,
  "commands to follow": 512,
  "words to expand": 8000,
  "characters once expanded": 262_144,
  "characters of paths": 24_576,
  "characters in nested lines": 16_384,
};
const MAX_NAME_CHARACTERS = 200;

/** One command that a line runs, at any depth. */
export interface FoundCommand {
  words: string[];
  reading: CommandReading;
}

/** Collects what a walk finds, and stops a walk that would take too long. */
export class Findings {
  readonly effects: FoundEffect[] = [];
  readonly commands: FoundCommand[] = [];
  /** This counts the fetches met so far, repeats included. */
  fetches = 0;
  readonly #keys = new Set<string>();
  readonly #spent = new Map<string, number>();

  constructor(readonly folders: KnownFolders) {}

  spend(what: keyof typeof LIMITS, amount = 1): void {
    const total = (this.#spent.get(what) ?? 0) + amount;
    if (total > LIMITS[what]) throw tooComplex(`${LIMITS[what]} ${what}`);
    this.#spent.set(what, total);
  }

  add(effect: FoundEffect): void {
    if (effect.effect === "fetch") this.fetches += 1;
    const { reading, ...fields } = effect;
    // A clause's `command` can tell readings apart by their options and first operands.
    const key = JSON.stringify([fields, reading?.options, reading?.operands.slice(0, 2)]);
    this.spend("characters once expanded", key.length / 4);
    if (this.#keys.has(key)) return;
    this.#keys.add(key);
    this.spend("effects");
    this.spend("characters of paths", effect.joined?.length ?? 0);
    for (const field of ["command", "host", "reason"] as const) {
      const text = effect[field];
      if (text === undefined || text.length <= MAX_NAME_CHARACTERS) continue;
      effect[field] = shortened(text, MAX_NAME_CHARACTERS);
      effect.unrepeatable = true;
    }
    this.effects.push(effect);
  }

  unknown(reason: string): void {
    this.add(unknownEffect(reason));
  }
}
