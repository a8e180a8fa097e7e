// Preloaded into each replica. Its wall clock is off by the number in the file `clock-error-ms`.
import { readFileSync } from "node:fs";

const RealDate = Date;
const { timeOrigin } = performance;
let errorMs = 0;

function readError() {
  errorMs = Number(readFileSync("clock-error-ms", "utf8"));
}
readError();
setInterval(readError, 200).unref();

const now = () => RealDate.now() + errorMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === "now" ? now : target[name]),
});
Object.defineProperty(performance, "timeOrigin", { get: () => timeOrigin + errorMs });
