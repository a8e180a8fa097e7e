import { Refusal } from "../../schemas/errors.js";
import { MAX_BODY_BYTES } from "../../schemas/json-limits.js";
import type { JsonObject } from "../../schemas/primitives.js";
import type { Proposal } from "../../schemas/proposal.js";
import { mandateFor, type Policy } from "../compile.js";
import { maskSecrets } from "../masking.js";
import { NO_CONTEXT, type RunContext } from "./context.js";
import { newCall, withCall, withRequest, withResult } from "./keeping.js";
import { usesOrigins } from "./use.js";

/** This is a call from a file. Its `row` may have the run's `request`, and its own `result`. */
export interface RecordedCall {
  proposal: Omit<Proposal, "id">;
  row: JsonObject;
  /** This is the call before it in the same run. */
  earlier?: RecordedCall;
}

const contextsAfter = new WeakMap<Policy, WeakMap<RecordedCall, RunContext>>();

/** Gives the context that a gate would hold for this call, had a host reported the run so far. */
export function recordedContext(policy: Policy, agent: string, call: RecordedCall): RunContext | undefined {
  if (!usesOrigins(mandateFor(policy, agent))) return undefined;
  const known = contextsAfter.get(policy) ?? new WeakMap<RecordedCall, RunContext>();
  contextsAfter.set(policy, known);
  const unread: RecordedCall[] = [];
  let earlier = call.earlier;
  for (; earlier && !known.has(earlier); earlier = earlier.earlier) unread.push(earlier);
  const { request } = (unread.at(-1) ?? call).row;
  let context = (earlier && known.get(earlier)) ?? NO_CONTEXT;
  if (!earlier && typeof request === "string") context = unlessRefused(withRequest(context, request), context);
  for (const each of unread.reverse()) {
    context = after(policy, context, each);
    known.set(each, context);
  }
  return context;
}

function after(policy: Policy, before: RunContext, { proposal: recorded, row: { result } }: RecordedCall): RunContext {
  const proposal = { ...recorded, id: String(before.steps.length) };
  const call = newCall(policy, proposal);
  const context = call ? withCall(before, call) : before;
  if (result === undefined || Buffer.byteLength(JSON.stringify(result)) > MAX_BODY_BYTES) return context;
  return unlessRefused(withResult(policy, context, maskSecrets(policy, proposal), result), context);
}

function unlessRefused(next: RunContext | Refusal, context: RunContext): RunContext {
  return next instanceof Refusal ? context : next;
}
