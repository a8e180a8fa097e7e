import { MAX_DEPTH } from "../schemas/json-limits.js";
import type { Action } from "../schemas/proposal.js";
import { isUnsafeNumber, unsafeNumber } from "./amount.js";
import { Denial, quoted } from "./denial.js";

type Fault = "number" | "text" | "depth";

/** Finds a value that the gate, the reviewer and the executor might each read differently. */
export function actionFault(action: Action): Denial | undefined {
  const fault = faultIn(action, 1);
  if (!fault) return undefined;
  const values = Object.entries(("tool" in action ? action.arguments : action.parameters) ?? {});
  const name = values.find(([, value]) => faultIn(value, 3) === fault)?.[0];
  const where = name === undefined ? "The action" : `The argument ${quoted(name)}`;
  if (fault === "number") return unsafeNumber(where);
  return new Denial(
    "invalid_request",
    fault === "text"
      ? `${where} holds half of a surrogate pair, which is not Unicode text. Send the whole character.`
      : `${where} is nested more than ${MAX_DEPTH} levels deep. Send a flatter value.`,
  );
}

function faultIn(value: unknown, depth: number): Fault | undefined {
  if (typeof value === "string") return value.isWellFormed() ? undefined : "text";
  if (typeof value === "number") return isUnsafeNumber(value) ? "number" : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  if (depth > MAX_DEPTH) return "depth";
  for (const key of Object.keys(value)) {
    const fault = key.isWellFormed() ? faultIn((value as Record<string, unknown>)[key], depth + 1) : "text";
    if (fault) return fault;
  }
  return undefined;
}
