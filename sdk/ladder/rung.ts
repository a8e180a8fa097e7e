import type { Trigger } from "../../schemas/reasons.js";
import { messageOf } from "../errors.js";
import { timerMs } from "../http.js";
import { within } from "../perform.js";

/** Throw it from a worker or from `verify`, for what a stronger worker would not settle. */
export class NeedsPerson extends Error {
  override readonly name = "NeedsPerson";

  constructor(
    readonly trigger: Extract<Trigger, "ambiguity" | "architecture_change" | "security_flag">,
    detail: string,
  ) {
    super(detail);
  }
}

export interface Setback {
  worker: string;
  reason: string;
}

export interface WorkContext {
  /** Aborted when the ladder gives up on this worker. */
  signal: AbortSignal;
  /** Why the workers before this one did not finish the unit. */
  setbacks: readonly Setback[];
  /** The comment of the person who last told the run to try again. */
  guidance?: string;
  /** Shows that the worker has not stalled. */
  progress(): void;
  /** Counts toward `budget.cost`, in any unit. */
  spend(cost: number): void;
}

export interface Rung<Input, Output> {
  worker: string;
  /** Its routing tier. A rung of the tier `cloud` runs only if the bus permits `cloud_model`. */
  tier: string;
  /** It splits the unit up, so once it has failed, decomposition is exhausted. */
  decomposes?: boolean;
  timeoutMs?: number;
  /** How long it may go without calling `progress`. */
  stallMs?: number;
  work(input: Input, context: WorkContext): Output | Promise<Output>;
}

/** Only `true` passes. A string says what is wrong, and the next worker sees it. */
export type Verify<Input, Output> = (output: Output, input: Input) => boolean | string | Promise<boolean | string>;

export type Attempt<Output> = { output: Output } | { reason: string } | { concern: NeedsPerson };

interface Try<Input, Output> {
  input: Input;
  verify: Verify<Input, Output>;
  context: Pick<WorkContext, "setbacks" | "guidance" | "spend">;
  leftMs: number;
  signal?: AbortSignal;
}

/** One worker's try at a unit, with the check of its output. */
export async function attempt<Input, Output>(
  rung: Rung<Input, Output>,
  { input, verify, context, leftMs, signal }: Try<Input, Output>,
): Promise<Attempt<Output>> {
  const stall = new AbortController();
  const stalled = (): void => stall.abort(new Error(`It made no progress for ${rung.stallMs} ms.`));
  let watchdog = rung.stallMs === undefined ? undefined : setTimeout(stalled, timerMs(rung.stallMs));
  const stopWatching = (): void => {
    clearTimeout(watchdog);
    watchdog = undefined;
  };
  const limits = {
    timeoutMs: Math.ceil(Math.min(rung.timeoutMs ?? Infinity, leftMs)),
    signal: signal ? AbortSignal.any([signal, stall.signal]) : stall.signal,
  };
  try {
    return await within(async (signal) => {
      const output = await rung.work(input, { ...context, signal, progress: () => void watchdog?.refresh() });
      signal.throwIfAborted();
      stopWatching();
      const verdict = await verify(output, input);
      return verdict === true ? { output } : { reason: `failed check${verdict ? `: ${verdict}` : ""}` };
    }, limits);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof NeedsPerson) return { concern: error };
    const timedOut = error instanceof Error && error.name === "TimeoutError";
    return { reason: `${stall.signal.aborted ? "stall" : timedOut ? "time-out" : "error"}: ${messageOf(error)}` };
  } finally {
    stopWatching();
  }
}
