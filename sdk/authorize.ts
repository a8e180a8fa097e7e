import type { Redemption } from "../schemas/grant.js";
import type { ToolCall } from "../schemas/proposal.js";
import type { ProposalState } from "../schemas/state.js";
import { type Client, type NewProposal, newId, type WaitOptions } from "./client.js";
import { BusError } from "./errors.js";
import { exactCopy } from "./exact-json.js";
import { pause } from "./http.js";
import { explain, type Handle, type Refusal, refusalFor, refusalOf } from "./refusal.js";

export type ProposedCall = NewProposal & { action: ToolCall };

export interface AuthorizeOptions extends WaitOptions {
  /** Called before waiting for a person. A handle that is stored here outlives the process. */
  onPending?(handle: Handle, state: ProposalState): unknown;
}

export interface Granted {
  ok: true;
  /** The only action that may run: a copy of the one proposed, or the reviewer's narrower one. */
  action: ToolCall;
  /** Tells the model that the action was narrowed, or what its approvers commented. */
  note?: string;
  grant: string;
  state: ProposalState;
}

export interface Authorized extends Granted {
  redemption: Redemption;
}

/** The gate learns of a redemption a little late, so it may point a new call at a spent proposal more than once. */
const PAUSES_AFTER_SPENT_MS = [50, 200, 750, 2000];
const SPENT = ["grant_used", "grant_expired", "grant_revoked"];

/** Proposes a call or resumes a handle, waits, and redeems. It never rejects: run `action` only if `ok`. */
export function authorize(
  client: Client,
  call: ProposedCall | Handle,
  options: AuthorizeOptions = {},
): Promise<Authorized | Refusal> {
  return seekPermission(client, call, options, async (granted) => ({
    ...granted,
    redemption: await client.redeem(granted.grant, granted.action, { signal: options.signal }),
  }));
}

/** Works like `authorize`, but leaves the grant for an executor to redeem. */
export function obtainGrant(
  client: Client,
  call: ProposedCall | Handle,
  options: AuthorizeOptions = {},
): Promise<Granted | Refusal> {
  return seekPermission(client, call, options, async (granted) => granted);
}

async function seekPermission<Result>(
  client: Client,
  original: ProposedCall | Handle,
  { waitMs = Infinity, signal, onPending }: AuthorizeOptions,
  use: (granted: Granted) => Promise<Result>,
): Promise<Result | Refusal> {
  const deadline = performance.now() + waitMs;
  let handle: Handle | undefined;
  try {
    const call = exactCopy(original);
    const { action } = call;
    const firstId = "proposal_id" in call ? call.proposal_id : (call.id ?? newId());
    if ("proposal_id" in call) handle = call;

    for (let round = 0; ; round += 1) {
      const id = round === 0 ? firstId : `${firstId.slice(0, 250)}~${round}`;
      const own = await ("proposal_id" in call
        ? client.get(id, { signal })
        : client.propose({ ...call, id }, { signal }));
      let state = own.duplicate_of ? await client.get(own.duplicate_of, { signal }) : own;
      // Calls that waited for one decision share its one run. Only a call that came after the decision is a new request.
      const cameAfter = state !== own && state.status !== "pending" && !("proposal_id" in call);
      handle = { proposal_id: state.id, action };
      if (state.status === "pending") {
        await onPending?.(exactCopy(handle), state);
        const leftMs = deadline - performance.now();
        if (leftMs > 0) state = await client.wait(state.id, { waitMs: leftMs, signal });
      }
      const granted = grantIn(state, action);
      if (!granted) return refusalOf(state, action);
      try {
        return await use(granted);
      } catch (error) {
        const pauseMs = PAUSES_AFTER_SPENT_MS[round];
        if (!(cameAfter && pauseMs && error instanceof BusError && SPENT.includes(error.code))) throw error;
        handle = undefined;
        await pause(pauseMs, signal);
      }
    }
  } catch (error) {
    return refusalFor(error, handle);
  }
}

function grantIn(state: ProposalState, proposed: ToolCall): Granted | undefined {
  const { status, grant, decision } = state;
  if (typeof grant !== "string" || grant === "") return undefined;
  if (status === "approved" && decision?.comment)
    return { ok: true, action: proposed, note: explain(state), grant, state };
  if (status === "permitted" || status === "approved") return { ok: true, action: proposed, grant, state };
  const action = decision?.action;
  if (status !== "narrowed" || !action || !("tool" in action) || action.tool !== proposed.tool) return undefined;
  return { ok: true, action, note: explain(state), grant, state };
}
