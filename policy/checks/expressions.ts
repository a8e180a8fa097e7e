import { parse } from "@bufbuild/cel";
import { Origin } from "../../schemas/origins.js";
import { shortened, visibleLine } from "../../schemas/visible.js";
import { CEL_ENVIRONMENT, CONTROL_OPERATORS, childrenOf, type Expr, regex } from "../cel-budget.js";
import { callsFunction, literalText, pathsRead } from "../cel-paths.js";
import { OPERATION_FIELDS } from "../condition.js";
import { quoted } from "../denial.js";
import { type Path, type Problem, suggestion } from "./problem.js";

export const CONDITION_VARIABLES = ["args", "facts", "operation", "agent"];

const TYPE_NAMES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const FUNCTION_NAMES =
  "size contains startsWith endsWith matches exists all filter map has lowerAscii origin links".split(" ");

interface Rules {
  variables: readonly string[];
  secrets?: readonly string[];
  operationFields?: readonly string[];
}

/** CEL compiles a misspelt variable or function and fails only when it runs, so the tree is checked here. */
export function expressionProblems(source: string | undefined, path: Path, subject: string, rules: Rules): Problem[] {
  if (source === undefined) return [];
  return [...new Set(faultsOf(source, rules))].map((fault) => ({ path, message: `${subject} ${fault}` }));
}

function faultsOf(source: string, rules: Rules): string[] {
  try {
    const { expr } = parse(source);
    if (!expr) return [];
    const faults = [...pathsRead(expr).flatMap((path) => readingFault(path, rules) ?? []), ...callFaults(expr)];
    // A run's context gives both `request` and the origins.
    const lacksContext = !rules.variables.includes("request") && callsFunction(expr, "origin");
    return lacksContext ? [...faults, 'calls origin(), which only the "when" of a clause can use.'] : faults;
  } catch (error) {
    return [`is not valid CEL: ${causeOf(error).replace(/^<input>:/, "at ")}`];
  }
}

function causeOf(error: unknown): string {
  return visibleLine(shortened(error instanceof Error ? error.message : String(error), 160));
}

function readingFault(
  [variable = "", field]: readonly string[],
  { variables, secrets = [], operationFields = OPERATION_FIELDS }: Rules,
): string | undefined {
  if (!variables.includes(variable) && !(TYPE_NAMES.includes(variable) && field === undefined)) {
    const remedy = `It can use ${variables.join(", ")}. An argument is args.NAME, and text needs its own quotes.`;
    return `uses the unknown variable ${quoted(variable)}. ${suggestion(variable, variables, remedy)}`;
  }
  if (variable === "operation" && field !== undefined && !operationFields.includes(field)) {
    return `uses ${quoted(`operation.${field}`)}, which doesn't exist here. ${suggestion(field, operationFields)}`;
  }
  const secret = variable === "args" ? secrets.find((name) => field === undefined || field === name) : undefined;
  return (
    secret && `reads the secret argument ${quoted(secret)}, which is masked outside the gate. Use other arguments.`
  );
}

function callFaults(expr: Expr): string[] {
  const inner = childrenOf(expr).flatMap(callFaults);
  if (expr.exprKind.case !== "callExpr") return inner;
  const { function: name, args, target } = expr.exprKind.value;
  if (!CONTROL_OPERATORS.includes(name) && !CEL_ENVIRONMENT.funcs.find(name)) {
    return [`calls the unknown function ${quoted(name)}. ${suggestion(name, FUNCTION_NAMES)}`, ...inner];
  }
  if ((name === "origin" || name === "links") && (target || args.length !== 1)) {
    return [`must give ${name} one value, as in ${name}(args.text).`, ...inner];
  }
  const misspelt = name === "_==_" || name === "_!=_" || name === "@in" ? misspeltOrigin(args) : undefined;
  if (misspelt !== undefined) {
    return [`compares an origin with ${quoted(misspelt)}. Use one of ${Origin.options.join(", ")}.`, ...inner];
  }
  if (name !== "matches") return inner;
  const pattern = target && literalText(args[0]);
  if (pattern === undefined) return ['must write its regex out, as in args.name.matches("^a").', ...inner];
  try {
    regex(pattern);
    return inner;
  } catch (error) {
    return [`has a regex that RE2 can't read: ${causeOf(error)}`, ...inner];
  }
}

function misspeltOrigin(operands: readonly Expr[]): string | undefined {
  if (!operands.some(({ exprKind }) => exprKind.case === "callExpr" && exprKind.value.function === "origin")) {
    return undefined;
  }
  return operands
    .flatMap((operand) => (operand.exprKind.case === "listExpr" ? childrenOf(operand) : operand))
    .map(literalText)
    .find((text) => text !== undefined && !Origin.safeParse(text).success);
}
