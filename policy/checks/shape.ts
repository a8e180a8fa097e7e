import { z } from "zod";
import { shortened, visibleLine } from "../../schemas/visible.js";
import { quoted } from "../denial.js";
import { nearMiss, type Path, type Problem, suggestion } from "./problem.js";

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a set of fields",
  record: "a set of fields",
};

/** Messages call an entry of these lists and maps by its name. */
const NOUNS = new Map(
  ["tool", "mandate", "clause", "route", "reviewer", "webhook", "notifier"].map((noun) => [`${noun}s`, noun]),
);

/** Parses with zod, and words each fault for the person who wrote the value. `whole` names the value itself. */
export function parseShape<T>(schema: z.ZodType<T>, input: unknown, whole: string): { data?: T; problems: Problem[] } {
  // A finished issue no longer knows its schema, so the fields that were allowed are noted on the way.
  const allowed = new Map<readonly string[], string[]>();
  const result = schema.safeParse(input, {
    error: (issue) => {
      if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
        allowed.set(issue.keys, Object.keys(issue.inst.shape));
      }
      return requirement(issue);
    },
  });
  if (result.success) return { data: result.data, problems: [] };
  const issues = result.error.issues.flatMap(innermost);
  const misspelt = new Set<string>();
  const unknownFields = issues.flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") return [];
    const fields = allowed.get(issue.keys) ?? [];
    return issue.keys.map((key): Problem => {
      misspelt.add([...issue.path, nearMiss(key, fields)].join("\n"));
      const message = `${ownerOf(input, issue.path, whole).name} has no field ${quoted(key)}. ${suggestion(key, fields)}`;
      return { path: [...issue.path, key], message, atKey: true };
    });
  });
  const others = issues.filter(
    ({ code, path }) =>
      code !== "unrecognized_keys" && !(misspelt.has(path.join("\n")) && valueAt(input, path) === undefined),
  );
  return { problems: [...unknownFields, ...others.map((issue) => explained(issue, input, whole))] };
}

function requirement(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return issue.values.length > 6 ? "must be a known value" : `must be ${issue.values.join(" or ")}`;
    case "invalid_format":
      return `must be a valid ${issue.format}`;
    case "invalid_union":
      return "must have one of the forms that the reference gives";
    case "too_small":
      if (issue.origin === "number") return `must be at least ${issue.minimum}`;
      return issue.minimum === 1 ? "must not be empty" : `must have at least ${issue.minimum} items`;
    case "too_big":
      if (issue.origin === "string") return `must have at most ${issue.maximum} characters`;
      return issue.origin === "array" ? `must have at most ${issue.maximum} items` : `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
}

/** Of a union's forms, the one that the writer came nearest to says what is wrong. */
function innermost(issue: Issue): Issue[] {
  if (issue.code === "invalid_key") return issue.issues.map((inner) => ({ ...issue, message: inner.message }));
  if (issue.code !== "invalid_union") return [issue];
  const [nearest] = issue.errors
    .filter((form) => form.every(({ path, code }) => path.length > 0 || code === "unrecognized_keys"))
    .sort((a, b) => a.length - b.length);
  return nearest?.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function explained(issue: Issue, input: unknown, whole: string): Problem {
  const { path } = issue;
  if (issue.code === "invalid_key") {
    return { path, atKey: true, message: `the name ${quoted(String(path.at(-1)))} ${issue.message}.` };
  }
  const value = valueAt(input, path);
  const owner = ownerOf(input, path, whole);
  const field = quoted(z.core.toDotPath(path.slice(owner.depth)));
  if (value === undefined && path.length > owner.depth) {
    const form = issue.code === "invalid_value" || issue.code === "invalid_type" ? `, which ${issue.message}` : "";
    return { path, message: `${owner.name} needs the field ${field}${form}.` };
  }
  const subject = path.length > owner.depth ? `${field} of ${owner.name}` : owner.name;
  return { path, message: `${subject} ${issue.message}${found(value)}.${remedy(issue, value)}` };
}

function found(value: unknown): string {
  if (value === null || value === undefined) return ", but it is empty";
  if (typeof value === "object" || value === "") return "";
  return `, but it is ${typeof value === "string" ? quoted(shortened(value, 60)) : value}`;
}

function remedy(issue: Issue, value: unknown): string {
  if (issue.code === "invalid_value" && typeof value === "string") {
    const choices = issue.values.map(String);
    return choices.length > 6 || nearMiss(value, choices) ? ` ${suggestion(value, choices)}` : "";
  }
  if (issue.code !== "invalid_type" || typeof value === "object") return "";
  if (issue.expected === "array") return ` Write [${visibleLine(shortened(JSON.stringify(value), 60))}].`;
  return issue.expected === "string" ? " Put it in quotes." : "";
}

function valueAt(input: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], input);
}

/** Finds the innermost named thing on a path, such as `clause "small-refunds"`, and how much of the path leads to it. */
function ownerOf(input: unknown, path: Path, whole: string): { name: string; depth: number } {
  for (let depth = path.length; depth >= 2; depth--) {
    const [list, key] = [String(path[depth - 2]), path[depth - 1]];
    const noun = NOUNS.get(list);
    if (!noun || (depth > 2 && noun !== "clause")) continue;
    const id =
      typeof key === "string"
        ? key
        : valueAt(input, [...path.slice(0, depth), noun === "mandate" ? "mandate_id" : "id"]);
    return { name: `${noun} ${typeof id === "string" ? quoted(id) : Number(key) + 1}`, depth };
  }
  return { name: whole, depth: 0 };
}
