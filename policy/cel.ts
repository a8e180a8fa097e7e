import { type CelInput, type CelResult, celError, parse, plan } from "@bufbuild/cel";
import type { JsonObject } from "../schemas/primitives.js";
import { addMeters, budgetIsSpent, CEL_ENVIRONMENT, refillBudget } from "./cel-budget.js";
import { callsFunction, pathsRead } from "./cel-paths.js";

export type Variables = Record<string, CelInput>;

export interface Expression {
  source: string;
  callsOrigin: boolean;
  readsRequest: boolean;
  /** Gives the values that it reads from these variables, as JSON. */
  inputs(variables: Variables): unknown[];
  run(variables: Variables): CelResult;
  /** Tells whether it names an argument or a fact that isn't there, which separates an unset field from a failure. */
  lacksInput(variables: Variables): boolean;
}

export function compileExpression(source: string): Expression {
  const { expr } = parse(source);
  if (!expr) throw new SyntaxError("The expression is empty.");
  const paths = pathsRead(expr);
  addMeters(expr);
  const planned = plan(CEL_ENVIRONMENT, expr);
  return {
    source,
    callsOrigin: callsFunction(expr, "origin"),
    readsRequest: paths.some(([variable]) => variable === "request"),
    inputs: (variables) => paths.map((path) => jsonValue(valueAt(variables, path))),
    run(variables) {
      refillBudget();
      const result = planned(variables);
      // `||` and `exists` can swallow an error, so the result alone doesn't show that work was skipped.
      return budgetIsSpent() ? celError("the arguments are too large for this expression") : result;
    },
    lacksInput: (variables) => paths.some((path) => isAbsent(variables, path)),
  };
}

function valueAt(variables: Variables, [variable = "", ...fields]: readonly string[]): unknown {
  return fields.reduce<unknown>(
    (value, field) => (value instanceof Map ? value.get(field) : value),
    variables[variable],
  );
}

/** A map's entries are sorted, because one action can arrive with its keys in any order. */
function jsonValue(value: unknown): unknown {
  if (value instanceof Map) return [...value.keys()].sort().map((key) => [key, jsonValue(value.get(key))]);
  return Array.isArray(value) ? value.map(jsonValue) : (value ?? null);
}

function isAbsent(variables: Variables, [variable = "", ...fields]: readonly string[]): boolean {
  let value: unknown = variables[variable];
  for (const field of fields) {
    if (!(value instanceof Map)) return false;
    value = value.get(field);
  }
  return value === undefined;
}

/** Converts JSON for CEL. Null fields are dropped, and objects become Maps because a key such as `constructor` breaks an object. */
export function celObject(object: JsonObject = {}): Map<string, CelInput> {
  const map = new Map<string, CelInput>();
  for (const key of Object.keys(object)) {
    const value = object[key];
    if (value !== null && value !== undefined) map.set(key, celValue(value));
  }
  return map;
}

export function celValue(value: unknown): CelInput {
  if (typeof value !== "object" || value === null) return value as CelInput;
  return Array.isArray(value) ? value.map(celValue) : celObject(value as JsonObject);
}
