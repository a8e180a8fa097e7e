import type { Clause } from "../schemas/config.js";
import type { Operation } from "../schemas/verdict.js";
import { type CompiledClause, compileClause } from "./clause.js";
import { isGlob } from "./glob.js";

const NONE: readonly CompiledClause[] = [];

/** A mandate's clauses, filed by verb or kind so that an action meets only those that could match it. */
export class ClauseIndex {
  readonly #byVerb = new Map<string, CompiledClause[]>();
  readonly #byKind = new Map<string, CompiledClause[]>();
  readonly #general: CompiledClause[] = [];

  constructor(clauses: readonly Clause[]) {
    for (const clause of clauses.map(compileClause)) {
      const { verb, kind } = clause.source.match;
      if (verb && !verb.some(isGlob))
        file(
          this.#byVerb,
          verb.map((name) => name.toLowerCase()),
          clause,
        );
      else if (kind) file(this.#byKind, kind, clause);
      else this.#general.push(clause);
    }
  }

  /** Offers the candidates in the order written. That matters even for those that don't match, since a `when` can fail. */
  first({ verb, kind }: Operation, matches: (clause: CompiledClause) => boolean): CompiledClause | undefined {
    const lists = [this.#byVerb.get(verb.toLowerCase()) ?? NONE, this.#byKind.get(kind) ?? NONE, this.#general];
    const cursors = lists.map((list) => ({ list, next: 0 }));
    for (;;) {
      let earliest: CompiledClause | undefined;
      let from: { next: number } | undefined;
      for (const cursor of cursors) {
        const clause = cursor.list[cursor.next];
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

function file(index: Map<string, CompiledClause[]>, keys: readonly string[], clause: CompiledClause): void {
  for (const key of new Set(keys)) {
    const list = index.get(key);
    if (list) list.push(clause);
    else index.set(key, [clause]);
  }
}
