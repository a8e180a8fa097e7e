import type { Registry } from "prom-client";
import { openApiDocument } from "../../schemas/documents.js";
import { Refusal } from "../../schemas/errors.js";
import type { JsonObject } from "../../schemas/primitives.js";
import { platformRoutes } from "../../schemas/routes/platform.js";
import type { Signer } from "../keys/signer.js";
import { refusalCounter } from "../telemetry/http-metrics.js";
import type { HttpServer } from "./server.js";

export function servePlatformRoutes(
  http: HttpServer,
  {
    signer,
    metrics,
    refusedConfig,
  }: { signer: Signer; metrics: Registry; refusedConfig(): { at: string } | undefined },
  readiness: () => Promise<{ status: string } | Refusal>,
): void {
  http.onRefusal = refusalCounter(metrics);
  let openApi: JsonObject | undefined;
  http.serve(platformRoutes.jwks, async () => signer.jwks());
  http.serve(platformRoutes.openapi, async () => (openApi ??= openApiDocument()));
  http.serve(platformRoutes.health, async () => ({ status: "running" }));
  http.serve(platformRoutes.ready, async () => {
    const ready = await readiness();
    // This route needs no key, so it leaves out the cause, which quotes the configuration.
    return ready instanceof Refusal ? ready : { ...ready, configuration_refused_at: refusedConfig()?.at };
  });
  http.serve(platformRoutes.metrics, () => metrics.metrics());
}
