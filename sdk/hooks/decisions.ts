import type { ProposalState } from "../../schemas/state.js";
import { BusError } from "../errors.js";
import { explain } from "../refusal.js";
import type { HookContext } from "./context.js";
import type { Waiting } from "./notes.js";
import { type HookInput, type HookOutput, hostText, notice } from "./protocol.js";

/** One that only the bus knows of has no note: the session asked some other way, or its note was lost. */
type Awaited = Pick<Waiting, "id" | "call"> & { unnoted?: true };

interface News {
  text: string;
  byPerson: boolean;
}

function newsOf({ call }: Awaited, state: ProposalState): News {
  const next = state.grant
    ? `It has not run yet. To run it, make the same call again, with its original arguments, before ${state.grant_expires_at}.`
    : "Nothing was run.";
  return { text: `escbus, on ${call}: ${explain(state)} ${next}`, byPerson: state.status !== "expired" };
}

function unlessUnknown(error: unknown): undefined {
  if (!(error instanceof BusError && error.code === "not_found")) throw error;
  return undefined;
}

/** Each ending is given out once: its note is taken first. */
export async function takeDecisions(
  awaited: readonly Awaited[],
  { client, notes, signal }: HookContext,
): Promise<{ news: News[]; open: Awaited[] }> {
  const states = await Promise.all(awaited.map(({ id }) => client.get(id, { signal }).catch(unlessUnknown)));
  const news: News[] = [];
  const open: Awaited[] = [];
  for (const [index, each] of awaited.entries()) {
    const state = states[index];
    if (state?.status === "pending") open.push(each);
    else if ((notes.take("waiting", each.id) || each.unnoted) && state && state.status !== "withdrawn") {
      news.push(newsOf(each, state));
    }
  }
  return { news, open };
}

async function anyEnds(awaited: readonly Awaited[], { client, waitUntil, signal }: HookContext): Promise<void> {
  const others = new AbortController();
  const wait = ({ id }: Awaited): Promise<unknown> =>
    client
      .wait(id, { waitMs: waitUntil - performance.now(), signal: AbortSignal.any([signal, others.signal]) })
      .catch(unlessUnknown);
  await Promise.race(awaited.map(wait)).finally(() => others.abort());
}

async function awaitedBy({ client, notes, run, signal }: HookContext): Promise<Awaited[]> {
  const noted = notes.waiting();
  const pending = await client.pending(run, { signal }).catch((error: unknown) => {
    // With something to wait for, the wait outlasts a restart of the bus.
    if (noted.length > 0 && error instanceof BusError && error.transient) return [];
    throw error;
  });
  const unnoted = pending.filter(({ id }) => !noted.some((note) => note.id === id));
  return [
    ...noted,
    ...unnoted.map(({ id }): Awaited => ({ id, call: `proposal ${JSON.stringify(id)}`, unnoted: true })),
  ];
}

/**
 * Holds an idle session until something is decided, and then sends the model back to work. It can't go round for ever:
 * once a Stop hook has continued the turn, only a person's decision continues it again, and an expiry does not.
 */
export async function beforeStop(input: HookInput, context: HookContext): Promise<HookOutput> {
  context.notes.dropOldSessions();
  let awaited = await awaitedBy(context);
  const heard: News[] = [];
  const told = (): string[] => heard.map(({ text }) => text);
  while (awaited.length > 0) {
    await anyEnds(awaited, context);
    const { news, open } = await takeDecisions(awaited, context);
    heard.push(...news);
    if (heard.some(({ byPerson }) => byPerson || !input.stop_hook_active)) {
      return { decision: "block", reason: hostText(told().join("\n")) };
    }
    awaited = open;
    if (performance.now() >= context.waitUntil) break;
  }
  const lines = [...told(), ...awaited.map(({ call }) => `Still undecided: ${call}`)];
  return lines.length > 0 ? notice(`The session stops here.\n${lines.join("\n")}`) : {};
}
