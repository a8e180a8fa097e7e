import { type Problem, under } from "./checks/problem.js";
import { shadowedClauses } from "./checks/shadowing.js";
import type { Policy } from "./compile.js";
import { enforcedClauseIds, isWatching, watchNotice } from "./watch.js";

/** Points at each mandate that only watches, and at what would keep it from loading once it enforces. */
export function watchWarnings({ mandates, catalogue }: Policy): Problem[] {
  return mandates.flatMap((mandate, index) => {
    if (!isWatching(mandate)) return [];
    const hidden = shadowedClauses(
      mandate.source.clauses,
      "deny",
      (verb) => catalogue.tools.closest(verb)?.source.kind,
    );
    return under(
      ["mandates", index],
      [
        { path: ["mode"], message: watchNotice(mandate.ref.id, enforcedClauseIds(mandate)) },
        ...hidden.map((problem) => ({ ...problem, message: `once this mandate enforces, ${problem.message}` })),
      ],
    );
  });
}
