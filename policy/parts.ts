import type { Clause, Tool } from "../schemas/config.js";
import type { Outcome } from "../schemas/verdict.js";
import { shortened, visibleLine } from "../schemas/visible.js";
import type { Variables } from "./cel.js";
import type { CompiledClause } from "./clause.js";
import type { CompiledMandate } from "./compile.js";
import { conditionVariables } from "./condition.js";
import { Denial } from "./denial.js";
import type { ParsedAction } from "./operation.js";
import { Origins } from "./origins/origins.js";

/** A part is a whole call or one of its effects, with the clause that it met. With none, the mandate's default applies. */
export interface Part {
  clause?: Clause;
  outcome: Outcome;
}

/** This holds all that a clause can test. */
export interface ReadCall {
  agent: string;
  parsed: ParsedAction;
  variables: Variables;
  tool?: Tool;
  origins?: Origins;
}

/** Finds the first clause that each part of the call meets. There is always at least one part. */
export function judgeParts(mandate: CompiledMandate, call: ReadCall): Part[] {
  const clause = mandate.clauses.first(call.parsed.operation, callTest(call))?.source;
  return [{ clause, outcome: clause?.effect ?? mandate.source.default }];
}

function callTest({
  agent,
  parsed,
  variables,
  tool,
  origins = new Origins(),
}: ReadCall): (clause: CompiledClause) => boolean {
  let scope: Variables | undefined;
  return ({ tests, when, source }) => {
    if (!tests.every((test) => test(parsed))) return false;
    const permits = source.effect === "permit";
    if (source.match.origin && !origins.matches(source.match.origin, parsed, permits)) return false;
    if (!when) return true;
    scope ??= conditionVariables(variables, agent, parsed.operation, parsed.shell);
    const result = origins.condition(when, scope, permits);
    if (typeof result === "boolean") return result;
    // CEL's errors quote the values that they met.
    const cause = tool?.secret ? "" : `: ${visibleLine(shortened(result, 200))}`;
    throw new Denial("condition_failed", `The condition of clause "${source.id}" could not be evaluated${cause}.`);
  };
}
