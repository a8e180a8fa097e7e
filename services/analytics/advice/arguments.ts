import type { Tool } from "../../../schemas/config.js";
import type { JsonObject } from "../../../schemas/primitives.js";
import type { Operation } from "../../../schemas/verdict.js";
import { isNamedByTarget } from "./narrow-clause.js";

/** The names of a call's arguments, and those of them that its match says nothing about. */
export interface ArgumentNames {
  all: string[];
  unmatched: string[];
}

/** Returns undefined for a call with a secret, since only its mask was kept. */
export function argumentNames(args: JsonObject, operation: Operation, tool: Tool): ArgumentNames | undefined {
  // A condition doesn't see an argument that is null.
  const all = Object.keys(args)
    .filter((name) => args[name] !== null)
    .sort();
  if (all.some((name) => tool.secret?.includes(name))) return undefined;
  const matched = [
    tool.shell,
    tool.counterparty,
    isNamedByTarget(operation, tool) && tool.target,
    operation.amount && tool.amount,
    operation.amount && tool.currency,
  ];
  return { all, unmatched: all.filter((name) => !matched.includes(`args.${name}`)) };
}

/** JSON is also a CEL literal. A condition sees no null field of an object, so those are left out. */
function literal(value: unknown): string {
  return JSON.stringify(value, function (this: unknown, _key, each: unknown) {
    return each === null && !Array.isArray(this) ? undefined : each;
  });
}

/** Returns a condition that only these calls' arguments meet, and the names of those whose values it lists. */
export function argumentsCondition(
  { all, unmatched }: ArgumentNames,
  calls: readonly JsonObject[],
): { when: string; listed: string[] } {
  const read = (name: string): string => `args[${literal(name)}]`;
  const distinct = (of: (args: JsonObject) => unknown): string[] => [
    ...new Set(calls.map((args) => literal(of(args)))),
  ];
  const listed = unmatched.filter((name) => distinct((args) => args[name]).length > 1);
  const conditions = [
    `size(args) == ${all.length}`,
    ...(all.length > 0 ? [`${literal(all)}.all(name, name in args)`] : []),
    ...unmatched
      .filter((name) => !listed.includes(name))
      .map((name) => `${read(name)} == ${literal(calls[0]?.[name])}`),
  ];
  // Values are listed as they came together, since another combination of them was never approved.
  const combinations = distinct((args) => listed.map((name) => args[name]));
  if (listed.length > 0) conditions.push(`[${listed.map(read).join(", ")}] in [${combinations.join(", ")}]`);
  return { when: conditions.join(" && "), listed };
}
