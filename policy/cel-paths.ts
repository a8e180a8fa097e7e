import { childrenOf, type Expr } from "./cel-budget.js";

export function literalText(expr: Expr | undefined): string | undefined {
  const constant = expr?.exprKind.case === "constExpr" ? expr.exprKind.value.constantKind : undefined;
  return constant?.case === "stringValue" ? constant.value : undefined;
}

export function callsFunction(expr: Expr, name: string): boolean {
  const isCall = expr.exprKind.case === "callExpr" && expr.exprKind.value.function === name;
  return isCall || childrenOf(expr).some((child) => callsFunction(child, name));
}

/** Lists each value that an expression reads from its variables: `args.to["city"]` gives `["args", "to", "city"]`. */
export function pathsRead(expr: Expr): string[][] {
  const path = pathOf(expr);
  if (path) return [path];
  const { exprKind } = expr;
  const children = childrenOf(expr);
  if (exprKind.case === "comprehensionExpr") {
    const { iterRange, iterVar, accuVar } = exprKind.value;
    return children.flatMap((child) =>
      pathsRead(child).filter(([variable]) => child === iterRange || (variable !== iterVar && variable !== accuVar)),
    );
  }
  return children.flatMap((child) => (onlyAsksForKey(expr, child) ? [] : pathsRead(child)));
}

/** `has(args.x)` and `"x" in args` read no argument's value. */
function onlyAsksForKey({ exprKind }: Expr, child: Expr): boolean {
  if (child.exprKind.case !== "identExpr" || child.exprKind.value.name !== "args") return false;
  if (exprKind.case === "selectExpr") return exprKind.value.testOnly;
  return exprKind.case === "callExpr" && exprKind.value.function === "@in" && exprKind.value.args[1] === child;
}

function pathOf(expr: Expr | undefined): string[] | undefined {
  const kind = expr?.exprKind;
  if (kind?.case === "identExpr") return [kind.value.name];
  if (kind?.case === "selectExpr" && !kind.value.testOnly) return extended(kind.value.operand, kind.value.field);
  if (kind?.case === "callExpr" && kind.value.function === "_[_]") {
    return extended(kind.value.args[0], literalText(kind.value.args[1]));
  }
  return undefined;
}

function extended(operand: Expr | undefined, field: string | undefined): string[] | undefined {
  if (field === undefined) return undefined;
  const path = pathOf(operand);
  return path && [...path, field];
}
