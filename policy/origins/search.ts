import type { ValueOrigin } from "../../schemas/origins.js";
import { shortened } from "../../schemas/visible.js";
import { type RunContext, SEPARATOR, type SuppliedCall } from "./context.js";
import { isHost } from "./links.js";
import { roughly, spellingOf } from "./spelling.js";
import { isWhole } from "./whole.js";

export type Finding = Pick<ValueOrigin, "origin" | "call" | "passage">;
type Range = [start: number, end: number];

export const UNKNOWN: Finding = { origin: "unknown" };

const MAX_VALUE_CHARACTERS = 2048;
const PASSAGE_MARGIN_CHARACTERS = 100;
const MAX_PASSAGE_CHARACTERS = 300;

// The agent chooses the values and an outsider the text, so one proposal's searches share a budget of characters read.
const BUDGET_CHARACTERS = 32_000_000;
const CHARACTERS_PER_ATTEMPT = 2000;
const SEARCHED_CHARACTERS = 16;

/** A value with this many letters and digits is too long to be inside another by chance. */
const DISTINCTIVE_CHARACTERS = 8;

/** Finds where values came from, for one proposal. */
export class OriginSearch {
  readonly #context: RunContext;
  readonly #roughCalls = new Map<SuppliedCall, { words: string; joined: string }>();
  #charactersLeft = BUDGET_CHARACTERS;

  constructor(context: RunContext) {
    this.#context = context;
  }

  find(value: string): Finding {
    const searchable = value.length <= MAX_VALUE_CHARACTERS && value.isWellFormed() && !value.includes(SEPARATOR);
    if (!searchable || !/[\p{L}\p{N}]/u.test(value)) return UNKNOWN;
    const finding = this.#search(value);
    return this.#charactersLeft < 0 ? UNKNOWN : finding;
  }

  /** The search ends at the first call that supplied the value, since any later result may only be repeating it. */
  #search(value: string): Finding {
    const locate = this.#locator(value);
    if (this.#context.requests.some(locate)) return { origin: "user" };
    const rough = roughly(value);
    let seen: Finding | undefined;
    for (const step of this.#context.steps) {
      if (this.#charactersLeft < 0) break;
      const { call } = step;
      if ("supplied" in step) {
        const supplied = /^\d{1,7}$/.test(rough) ? locate(step.supplied) : this.#roughlyHolds(step, rough);
        if (supplied) return seen ?? { origin: "unknown", call };
      } else if (locate(step.trusted)) {
        return { origin: "trusted", call };
      } else if (!seen) {
        const range = locate(step.text);
        seen = range && { origin: "untrusted", call, passage: passageAround(step.text, range) };
      }
    }
    return seen ?? UNKNOWN;
  }

  #roughlyHolds(call: SuppliedCall, rough: string): boolean {
    let known = this.#roughCalls.get(call);
    if (!known) {
      const words = ` ${roughly(call.supplied)} `;
      known = { words, joined: words.replaceAll(" ", "") };
      this.#roughCalls.set(call, known);
    }
    this.#charactersLeft -= known.words.length;
    const joined = rough.replaceAll(" ", "");
    // Searching for a long value in repetitive text takes quadratic time, and its start is enough to raise doubt.
    return joined.length >= DISTINCTIVE_CHARACTERS
      ? known.joined.includes(joined.slice(0, 200))
      : known.words.includes(` ${rough} `);
  }

  #locator(value: string): (text: string) => Range | undefined {
    const { before, characters, after } = spellingOf(value, isHost);
    const start = new RegExp(before + characters.slice(0, SEARCHED_CHARACTERS).join(""), "gu");
    const whole = new RegExp(before + characters.join("") + after, "uy");
    return (text) => {
      this.#charactersLeft -= text.length;
      start.lastIndex = 0;
      while (this.#charactersLeft >= 0) {
        const at = start.exec(text)?.index;
        if (at === undefined) break;
        this.#charactersLeft -= CHARACTERS_PER_ATTEMPT;
        whole.lastIndex = at;
        if (whole.test(text) && isWhole(text, at, whole.lastIndex)) return [at, whole.lastIndex];
        start.lastIndex = at + String.fromCodePoint(text.codePointAt(at) ?? 0).length;
      }
      return undefined;
    };
  }
}

/** A passage stays within the one field of the result that holds the value. */
function passageAround(text: string, [start, end]: Range): string {
  const fieldStart = text.lastIndexOf(SEPARATOR, start) + 1;
  const fieldEnd = `${text}${SEPARATOR}`.indexOf(SEPARATOR, end);
  const from = Math.max(fieldStart, start - PASSAGE_MARGIN_CHARACTERS);
  const to = Math.min(fieldEnd, end + PASSAGE_MARGIN_CHARACTERS);
  const passage = text.slice(from, to).toWellFormed().replace(/\s+/g, " ").trim();
  return shortened(`${from > fieldStart ? "…" : ""}${passage}${to < fieldEnd ? "…" : ""}`, MAX_PASSAGE_CHARACTERS);
}
