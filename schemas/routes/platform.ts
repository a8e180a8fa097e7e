import { z } from "zod";
import { JsonObject, Time } from "../primitives.js";
import type { ApiRoute } from "./route.js";

const Health = z.object({ status: z.string() });

export const Jwks = z.object({
  keys: z.array(
    z.object({ kty: z.string(), crv: z.string(), x: z.string(), kid: z.string(), alg: z.string(), use: z.string() }),
  ),
});
export type Jwks = z.infer<typeof Jwks>;

/** Every process serves these, whichever services it runs. */
export const platformRoutes = {
  jwks: {
    method: "GET",
    path: "/.well-known/jwks.json",
    summary: "The public keys of grants and audit checkpoints.",
    roles: [],
    response: Jwks,
  },
  openapi: { method: "GET", path: "/openapi.json", summary: "This document.", roles: [], response: JsonObject },
  health: { method: "GET", path: "/healthz", summary: "The process is running.", roles: [], response: Health },
  ready: {
    method: "GET",
    path: "/readyz",
    summary: "200 once a request would be served.",
    roles: [],
    response: Health.extend({
      configuration_refused_at: Time.optional().describe(
        "A changed configuration is refused, and the last good one is in force.",
      ),
    }),
  },
  metrics: {
    method: "GET",
    path: "/metrics",
    summary: "This process's Prometheus metrics.",
    roles: ["operator", "auditor"],
    response: z.string(),
    contentType: "text/plain; version=0.0.4",
  },
} as const satisfies Record<string, ApiRoute>;
