import { mandateFor } from "../../../policy/compile.js";
import { NO_CONTEXT, type RunContext } from "../../../policy/origins/context.js";
import { withCall } from "../../../policy/origins/keeping.js";
import { usesOrigins } from "../../../policy/origins/use.js";
import type { Check, LoadedCheck, LoadInputs } from "../check.js";
import type { Candidate } from "../proposals/candidate.js";
import { serveContext } from "./routes.js";
import { loadContexts, type RunRef, removeOldContexts, runKey, saveContext } from "./store.js";

function runOf({ agent, proposal: { run }, judgement }: Candidate): RunRef | undefined {
  return run === undefined || !judgement.call ? undefined : { agent, run };
}

/**
 * Gives the mandate its run's context, and adds each call to that. No replica caches a context, and a call is stored with
 * its verdict, so it is always there before its result.
 */
export const origins: Check = {
  start: serveContext,

  inputs({ db, clock }): LoadInputs {
    return async (policy, { agent, proposal: { run } }) => {
      if (run === undefined || !usesOrigins(mandateFor(policy, agent))) return {};
      const [context] = (await loadContexts(db, [{ agent, run }], clock.now())).values();
      return { context };
    };
  },

  async load(tx, { candidates, now }): Promise<LoadedCheck> {
    const runs = candidates.flatMap((candidate) => runOf(candidate) ?? []);
    const stored = await loadContexts(tx, runs, now);
    const changed = new Map<string, RunContext>();
    return {
      decide: (_, ruling) => ruling,
      record(candidate): void {
        const [run, { call }] = [runOf(candidate), candidate.judgement];
        if (!run || !call) return;
        const before = changed.get(runKey(run)) ?? stored.get(runKey(run)) ?? NO_CONTEXT;
        const after = withCall(before, call);
        if (after !== before) changed.set(runKey(run), after);
      },
      save(): void {
        for (const [key, context] of changed) saveContext(tx, key, context, now);
      },
    };
  },

  removeOld: removeOldContexts,
};
