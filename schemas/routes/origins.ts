import { z } from "zod";
import { Label, Name } from "../primitives.js";
import type { ApiRoute } from "./route.js";

export const ContextBody = z.union(
  [
    z.strictObject({ request: z.string().describe("The user's own words. A run's requests add up.") }),
    z.strictObject({
      proposal: Label,
      result: z.unknown().nonoptional().describe("What that proposal's tool returned."),
    }),
  ],
  'must be { "request": TEXT } or { "proposal": ID, "result": ANY }',
);
export type ContextBody = z.infer<typeof ContextBody>;

export const originRoutes = {
  reportContext: {
    method: "POST",
    path: "/v1/runs/{agent}/{run}/context",
    summary: "Tell the gate the user's request, or a tool's result. It counts for every later proposal of the run.",
    roles: ["host"],
    params: z.object({ agent: Name, run: Label }),
    body: ContextBody,
    response: z.object({ kept: z.boolean().describe("False if the agent's mandate uses no origins.") }),
    errors: ["not_found"],
  },
} as const satisfies Record<string, ApiRoute>;
