import type { ProposalState } from "../../schemas/state.js";
import { BusError } from "../errors.js";
import { explain } from "../refusal.js";
import type { HookContext } from "./context.js";
import type { Waiting } from "./notes.js";
import { type HookInput, type HookOutput, notice, resume } from "./protocol.js";
import { settleUnreported } from "./unreported.js";

/** These end by themselves and wake the session. A background shell, such as a server, may never do so. */
const REPORTING_TASKS = ["subagent", "workflow"];

/** A proposal has no note if the session made it some other way, or if the note was lost. */
type AwaitedProposal = Pick<Waiting, "id" | "call"> & { withoutNote?: true };

interface DecisionMessage {
  text: string;
  byPerson: boolean;
}

function describeDecision({ call }: AwaitedProposal, state: ProposalState): DecisionMessage {
  const next = state.grant
    ? `It has not run yet. To run it, make the same call again, with its original arguments, before ${state.grant_expires_at}.`
    : "Nothing was run.";
  return { text: `escbus, on ${call}: ${explain(state)} ${next}`, byPerson: state.status !== "expired" };
}

function ignoreNotFound(error: unknown): undefined {
  if (!(error instanceof BusError && error.code === "not_found")) throw error;
  return undefined;
}

/** Only the process that removes a note reports its decision, so the model is told of each decision once. */
export async function takeDecisions(
  awaited: readonly AwaitedProposal[],
  { client, notes, signal }: HookContext,
): Promise<{ decided: DecisionMessage[]; open: AwaitedProposal[] }> {
  const states = await Promise.all(awaited.map(({ id }) => client.get(id, { signal }).catch(ignoreNotFound)));
  const decided: DecisionMessage[] = [];
  const open: AwaitedProposal[] = [];
  for (const [index, each] of awaited.entries()) {
    const state = states[index];
    if (state?.status === "pending") open.push(each);
    else if ((notes.take("waiting", each.id) || each.withoutNote) && state && state.status !== "withdrawn") {
      decided.push(describeDecision(each, state));
    }
  }
  return { decided, open };
}

async function waitForAny(
  awaited: readonly AwaitedProposal[],
  { client, waitUntil, signal }: HookContext,
): Promise<void> {
  const others = new AbortController();
  const wait = ({ id }: AwaitedProposal): Promise<unknown> =>
    client
      .wait(id, { waitMs: waitUntil - performance.now(), signal: AbortSignal.any([signal, others.signal]) })
      .catch(ignoreNotFound);
  await Promise.race(awaited.map(wait)).finally(() => others.abort());
}

async function awaitedProposals({ client, notes, run, signal }: HookContext): Promise<AwaitedProposal[]> {
  const noted = notes.waiting();
  const pending = await client.pending(run, { signal }).catch((error: unknown) => {
    // With something to wait for, the wait outlasts a restart of the bus.
    if (noted.length > 0 && error instanceof BusError && error.transient) return [];
    throw error;
  });
  const withoutNote = pending.filter(({ id }) => !noted.some((note) => note.id === id));
  return [
    ...noted,
    ...withoutNote.map(
      ({ id }): AwaitedProposal => ({ id, call: `proposal ${JSON.stringify(id)}`, withoutNote: true }),
    ),
  ];
}

/**
 * Keeps an idle session waiting until something is decided, and then sends the model back to work. It can't loop:
 * once a Stop hook has continued the turn, only a person's decision continues it again, and an expiry does not.
 */
export async function beforeStop(input: HookInput, context: HookContext): Promise<HookOutput> {
  context.notes.dropOldSessions();
  // While the hook waits, Claude Code can't pass on what a subagent reports. It stops again after the last of them.
  const busy = input.background_tasks?.some(({ type = "subagent" }) => REPORTING_TASKS.includes(type));
  if (!busy && (context.host ?? "claude-code") === "claude-code") await settleUnreported(input, context);
  let awaited = await awaitedProposals(context);
  const decisions: DecisionMessage[] = [];
  const decisionTexts = (): string[] => decisions.map(({ text }) => text);
  while (awaited.length > 0) {
    if (!busy) await waitForAny(awaited, context);
    const { decided, open } = await takeDecisions(awaited, context);
    decisions.push(...decided);
    if (decisions.some(({ byPerson }) => byPerson || !input.stop_hook_active)) {
      return resume(input, decisionTexts().join("\n"));
    }
    awaited = open;
    if (busy || performance.now() >= context.waitUntil) break;
  }
  const lines = [...decisionTexts(), ...awaited.map(({ call }) => `Still undecided: ${call}`)];
  const opening = busy ? "Subagents are still at work." : "The session stops here.";
  return lines.length > 0 ? notice(`${opening}\n${lines.join("\n")}`) : {};
}
