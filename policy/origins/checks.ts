import type { Clause, Tool } from "../../schemas/config.js";
import { expressionProblems } from "../checks/expressions.js";
import type { Problem } from "../checks/problem.js";
import { quoted } from "../denial.js";

export function originProblems({ id, effect, match: { origin } }: Clause): Problem[] {
  if (!origin) return [];
  const name = `clause ${quoted(id)}`;
  if (!origin.counterparty && !origin.target) {
    const message = `${name} has an "origin" that tests nothing. Write it like { counterparty: [user, trusted] }.`;
    return [{ path: ["match", "origin"], message }];
  }
  return (["counterparty", "target"] as const)
    .filter((field) => effect === "permit" && origin[field]?.includes("unknown"))
    .map((field) => ({
      path: ["match", "origin", field],
      message: `${name} would permit a value whose origin is unknown, and no permit may rest on that. Remove "unknown".`,
    }));
}

export function trustedProblems(name: string, { trusted = [], secret }: Tool): Problem[] {
  return trusted.flatMap((source, index) =>
    expressionProblems(source, ["trusted", index], `"trusted" of tool ${quoted(name)}`, {
      variables: ["result", "args"],
      secrets: secret,
    }),
  );
}
