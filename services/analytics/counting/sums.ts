import Big from "big.js";

type Value = number | string | Big;

/** Holds an exact sum for each measure. Counts stay plain numbers, which keeps a permit cheap to count. */
export class Sums {
  readonly #values = new Map<string, number | Big>();

  add(measure: string, value: Value): void {
    const sum = this.#values.get(measure) ?? 0;
    const counts = typeof sum === "number" && typeof value === "number";
    this.#values.set(measure, counts ? sum + value : new Big(sum).plus(value));
  }

  addAll(values: Iterable<readonly [string, Value]>): void {
    for (const [measure, value] of values) this.add(measure, value);
  }

  /** Returns the sum of these measures. */
  count(...measures: string[]): number {
    return measures.reduce((sum, measure) => sum + Number(this.#values.get(measure)?.toFixed() ?? 0), 0);
  }

  exact(measure: string): Big {
    return new Big(this.#values.get(measure) ?? 0);
  }

  /** Returns the members of a family, such as the currencies of `stopped`. */
  members(family: string): string[] {
    const prefix = `${family}:`;
    return this.nonZero().flatMap(([measure]) => (measure.startsWith(prefix) ? [measure.slice(prefix.length)] : []));
  }

  nonZero(): [string, number | Big][] {
    return [...this.#values].filter(([, value]) => (typeof value === "number" ? value !== 0 : !value.eq(0)));
  }
}

/** A key's sums are created when it is first used. */
export class SumsByKey<Key extends string = string> extends Map<Key, Sums> {
  of(key: Key): Sums {
    let sums = this.get(key);
    if (!sums) {
      sums = new Sums();
      this.set(key, sums);
    }
    return sums;
  }
}
