import type { OutcomeBody } from "../schemas/grant.js";
import type { ToolCall } from "../schemas/proposal.js";
import type { Abortable } from "./client.js";
import { messageOf } from "./errors.js";
import { DEFAULT_TIMEOUT_MS, timerMs } from "./http.js";
import { sentence } from "./refusal.js";

/** Throw it from a guarded function that is sure that nothing happened. Any other error leaves that unknown. */
export class NoEffectError extends Error {
  override readonly name = "NoEffectError";
}

export type Confirmation<Value> = Omit<OutcomeBody, "result"> &
  ({ result: "succeeded"; value: Value } | { result: "failed" | "unknown" });

export interface PerformOptions<Value> extends Abortable {
  /** How long the function may run, not counting the wait for a person. By default there is no limit. */
  timeoutMs?: number;
  /** Called after a time-out or an error, to look up what really happened. */
  confirm?(call: ToolCall, error: unknown): Confirmation<Value> | undefined | Promise<Confirmation<Value> | undefined>;
  /** Tells the developer of a fault, such as a bus that doesn't answer. By default, on standard error. */
  onError?(error: unknown, tool: string): void;
}

export type Performed<Value> =
  /** `action` is what ran. `note` tells the model if that is narrower than what it asked for, and what its approvers commented. */
  | { ok: true; status: "succeeded"; value: Value; action: ToolCall; note?: string }
  | { ok: false; status: "failed" | "unknown"; message: string; error: unknown };

export interface Job<Value> {
  action: ToolCall;
  note?: string;
  /** A read changes nothing, so its outcome is never in doubt. */
  onlyReads?: boolean;
  run(signal: AbortSignal): Value | Promise<Value>;
  report?(outcome: OutcomeBody): Promise<unknown>;
}

export function warn(error: unknown, tool: string): void {
  console.error(`escalation-bus: ${JSON.stringify(tool)}: ${messageOf(error)}`);
}

/** Runs a permitted action, and reports how it went. */
export async function perform<Value>(job: Job<Value>, options: PerformOptions<Value>): Promise<Performed<Value>> {
  const { action, note } = job;
  const { onError = warn } = options;
  const warnWith = (prefix: string) => (cause: unknown) =>
    void onError(new Error(`${prefix}: ${messageOf(cause)}`, { cause }), action.tool);
  const report = async (outcome: OutcomeBody): Promise<unknown> =>
    job.report?.(outcome).catch(warnWith(`The outcome (${outcome.result}) was not recorded`));
  const succeeded = (value: Value): Performed<Value> => ({
    ok: true,
    status: "succeeded",
    value,
    action,
    ...(note && { note }),
  });

  let work: Promise<Value> | undefined;
  let error: unknown;
  try {
    const value = await within((signal) => (work = (async () => job.run(signal))()), options);
    await report({ result: "succeeded" });
    return succeeded(value);
  } catch (thrown) {
    error = thrown;
  }

  const noEffect = !work || job.onlyReads || error instanceof NoEffectError;
  const confirmed = noEffect
    ? undefined
    : await within(() => options.confirm?.(action, error), { timeoutMs: DEFAULT_TIMEOUT_MS }).catch(
        warnWith("`confirm` failed"),
      );
  // Only the error's name goes to the bus: its message may repeat a secret argument.
  const { detail = `It ended with ${nameOf(error)}.`, reference } = confirmed ?? {};
  if (confirmed?.result === "succeeded") {
    await report({ result: "succeeded", detail: confirmed.detail, reference });
    return succeeded(confirmed.value);
  }
  const status = noEffect || confirmed?.result === "failed" ? "failed" : "unknown";
  await report({ result: status, detail, reference });
  // A function that outlived its time-out may still succeed, which replaces the `unknown` outcome.
  if (!noEffect) work?.then(() => report({ result: "succeeded", detail: "It finished late." })).catch(() => {});

  const why = sentence(messageOf(error));
  const message =
    status === "failed"
      ? `This action failed and had no effect: ${why}`
      : `It is NOT KNOWN whether this action took effect: ${why} Do not repeat it or report it as done until that is confirmed.`;
  return { ok: false, status, message: note ? `${note} ${message}` : message, error };
}

/** Rejects at the time-out or the abort, even if the work ignores its signal. */
export async function within<Value>(
  work: (signal: AbortSignal) => Value | Promise<Value>,
  { timeoutMs, signal }: Abortable & { timeoutMs?: number },
): Promise<Value> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal?.reason);
  const timeOut = (): void => controller.abort(new DOMException(`It timed out after ${timeoutMs} ms.`, "TimeoutError"));
  const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timerMs(timeoutMs));
  signal?.addEventListener("abort", abort);
  try {
    return await new Promise<Value>((resolve, reject) => {
      controller.signal.addEventListener("abort", () => reject(controller.signal.reason));
      Promise.resolve(work(controller.signal)).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function nameOf(error: unknown): string {
  return error instanceof Error ? error.name.slice(0, 100) : "an error";
}
