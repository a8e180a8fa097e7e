import { ClauseIndex } from "./clause-index.js";
import type { CompiledMandate } from "./compile.js";
import { judgeParts, type Part, type ReadCall } from "./parts.js";

const enforcedMandates = new WeakMap<CompiledMandate, CompiledMandate>();

function withEnforcedClauses(mandate: CompiledMandate): CompiledMandate {
  let enforced = enforcedMandates.get(mandate);
  if (!enforced) {
    enforced = {
      ...mandate,
      clauses: new ClauseIndex(
        mandate.source.clauses.filter(({ enforce }) => enforce),
        mandate.effects,
      ),
    };
    enforcedMandates.set(mandate, enforced);
  }
  return enforced;
}

/** Returns the parts of a call that meet an enforced clause, as if the other clauses had not been written. */
export function enforcedParts(mandate: CompiledMandate, call: ReadCall): Part[] {
  return judgeParts(withEnforcedClauses(mandate), call).filter(({ clause }) => clause);
}
