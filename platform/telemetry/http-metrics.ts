import { Counter, type Registry } from "prom-client";
import { ErrorCode } from "../../schemas/errors.js";

/** Every code starts at 0, so that a rate sees the first. */
export function refusalCounter(registry: Registry): (code: ErrorCode) => void {
  const refusals = new Counter({
    name: "escbus_http_refusals_total",
    help: "API requests that were answered with an error, by its code.",
    labelNames: ["code"],
    registers: [registry],
  });
  for (const code of ErrorCode.options) refusals.inc({ code }, 0);
  return (code) => refusals.inc({ code });
}
