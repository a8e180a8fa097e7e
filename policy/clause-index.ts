import type { Clause } from "../schemas/config.js";
import type { Operation } from "../schemas/verdict.js";
import { type CompiledClause, compileClause } from "./clause.js";
import type { EffectSettings } from "./effects/call.js";
import { isGlob } from "./glob.js";

/** Keeps clauses in the order written, with the highest `max_amount` so far, so that a search can skip those that are too low. */
class ClauseList {
  readonly clauses: CompiledClause[] = [];
  readonly #highestCeilings: number[] = [];

  add(clause: CompiledClause): void {
    const ceiling = Number(clause.source.match.max_amount?.value ?? Number.POSITIVE_INFINITY);
    this.#highestCeilings.push(Math.max(ceiling, this.#highestCeilings.at(-1) ?? 0));
    this.clauses.push(clause);
  }

  /** Doubles are enough here: rounding never reverses an order, and the clause itself compares exactly. */
  firstAllowing(amount: number): number {
    let low = 0;
    for (let high = this.clauses.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#highestCeilings[middle] ?? 0) < amount) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Indexes a mandate's clauses by verb or kind, so that an action is compared only with those that could match it. */
export class ClauseIndex {
  readonly #byVerb = new Map<string, ClauseList>();
  readonly #byKind = new Map<string, ClauseList>();
  readonly #general = new ClauseList();

  constructor(clauses: readonly Clause[], settings: EffectSettings) {
    for (const clause of clauses.map((source, position) => compileClause(source, position, settings))) {
      const { verb, kind } = clause.source.match;
      const verbs = verb?.map((name) => name.toLowerCase());
      if (verbs && !verbs.some(isGlob)) addUnderKeys(this.#byVerb, verbs, clause);
      else if (kind) addUnderKeys(this.#byKind, kind, clause);
      else this.#general.add(clause);
    }
  }

  /** Offers the candidates in the order written. That matters even for those that don't match, since a `when` can fail. */
  first({ verb, kind, amount }: Operation, matches: (clause: CompiledClause) => boolean): CompiledClause | undefined {
    const size = amount ? Number(amount.value) : Number.POSITIVE_INFINITY;
    const cursors = [this.#byVerb.get(verb.toLowerCase()), this.#byKind.get(kind), this.#general]
      .filter((list) => list !== undefined)
      .map((list) => ({ clauses: list.clauses, next: list.firstAllowing(size) }));
    for (;;) {
      let earliest: CompiledClause | undefined;
      let from: { next: number } | undefined;
      for (const cursor of cursors) {
        const clause = cursor.clauses[cursor.next];
        if (clause && (!earliest || clause.position < earliest.position)) {
          earliest = clause;
          from = cursor;
        }
      }
      if (!earliest || !from || matches(earliest)) return earliest;
      from.next += 1;
    }
  }
}

function addUnderKeys(lists: Map<string, ClauseList>, keys: readonly string[], clause: CompiledClause): void {
  for (const key of new Set(keys)) {
    const list = lists.get(key) ?? new ClauseList();
    lists.set(key, list);
    list.add(clause);
  }
}
