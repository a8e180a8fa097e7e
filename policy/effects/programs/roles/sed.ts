import { each, type Reading } from "../reading.js";
import { isLiteral } from "../words.js";

const BRACKET = /\[\^?\]?(?:\[:\w+:\]|\[(?![:.=])|[^\][\n])*\]/y;

/** Walks a sed script to find the commands that read, write or run. Whatever it can't follow is unknown. */
class SedScanner {
  #at = 0;

  constructor(
    readonly script: string,
    readonly reading: Reading,
  ) {}

  scan(): boolean {
    while (this.#take(/[\s;]*/y) !== undefined && this.#at < this.script.length) {
      if (!this.#address() || (this.#take(/[ \t]*,[ \t]*/y) && !this.#address())) return false;
      this.#take(/[ \t!]*/y);
      if (!this.#command(this.script[this.#at++] ?? "")) return false;
    }
    return true;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.script)?.[0];
    this.#at += text?.length ?? 0;
    return text;
  }

  #address(): boolean {
    const delimiter = this.#take(/\/|\\[^\s\\[\]]/y)?.at(-1);
    if (delimiter && !this.#part(delimiter, true)) return false;
    this.#take(delimiter ? /[IM]*/y : /\$|[+~]?\d+(~\d+)?/y);
    return true;
  }

  /** Moves past the next delimiter. In a regular expression, one inside brackets doesn't count. */
  #part(delimiter: string, isPattern: boolean): boolean {
    while (this.#at < this.script.length) {
      const character = this.script[this.#at];
      if (character === "\n") return false;
      if (character === "[" && isPattern) {
        if (!this.#take(BRACKET)) return false;
      } else this.#at += character === "\\" ? 2 : 1;
      if (character === delimiter) return true;
    }
    return false;
  }

  #command(name: string): boolean {
    if (/[{}=dDgGhHnNpPxzF]/.test(name)) return true;
    if (/[lqQ]/.test(name)) return this.#take(/[ \t]*\d*/y) !== undefined;
    if (/[:btT]/.test(name)) return this.#take(/[ \t]*[\w.-]*(?=[\s;}]|$)/y) !== undefined;
    if (/[aic]/.test(name)) return this.#take(/(?:\\[\s\S]?|[^\\\n])*/y) !== undefined;
    if (name === "#") return this.#take(/[^\n]*/y) !== undefined;
    if (/[rRwW]/.test(name)) return this.#file(/r/i.test(name) ? "read" : "write");
    const delimiter = /[sy]/.test(name) ? this.#take(/[!-Z^-~]/y) : undefined;
    if (!delimiter || !this.#part(delimiter, name === "s") || !this.#part(delimiter, false)) return false;
    this.#take(/[gpiImM\d \t]*/y);
    return this.#take(/w/y) ? this.#file("write") : this.#take(/(?=[;}#\n]|$)/y) !== undefined;
  }

  #file(effect: "read" | "write"): boolean {
    const text = this.#take(/[^\n]*/y)?.trimStart();
    if (text && text !== "/dev/stdout") this.reading.touch(effect, { text });
    return Boolean(text);
  }
}

export const sedScript = each((word, reading) => {
  if (!isLiteral(word) || !new SedScanner(word.text, reading).scan()) {
    reading.unknown("the sed script runs a command, or can't be followed");
  }
});
