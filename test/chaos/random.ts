import { hash } from "node:crypto";

/** The same seed gives the same choices. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string | number) {
    this.#seed = String(seed);
  }

  /** A whole number from `low` to `high`. */
  between(low: number, high: number): number {
    return low + (Number.parseInt(hash("sha1", `${this.#seed} ${this.#drawn++}`).slice(0, 12), 16) % (high - low + 1));
  }

  percent(chance: number): boolean {
    return this.between(1, 100) <= chance;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
