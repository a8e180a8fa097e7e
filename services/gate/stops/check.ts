import { liveScopes, type StopScope, stopOf, stoppedMessage } from "../../../platform/stops/store.js";
import type { Verdict } from "../../../schemas/verdict.js";
import type { Check, LoadedCheck } from "../check.js";

/** Returns the denial that replaces the whole verdict, so that nothing of a clause or of watching is left in it. */
export function stoppedVerdict(
  stops: readonly StopScope[],
  agent: string,
  { mandate, operation }: Pick<Verdict, "mandate" | "operation">,
): Verdict | undefined {
  const stop = stopOf(stops, agent);
  if (!stop) return undefined;
  const reasons: Verdict["reasons"] = [{ code: "agent_suspended", message: stoppedMessage(agent, stop) }];
  return { outcome: "deny", clause: null, mandate, operation, reasons };
}

/** Every batch reads the stops. No replica holds a copy that could be stale, and one that can't read them gives no verdict. */
export const stops: Check = {
  async load(tx): Promise<LoadedCheck> {
    const live = await liveScopes(tx);
    return {
      decide(candidate, ruling) {
        const verdict = stoppedVerdict(live, candidate.agent, ruling.verdict);
        return verdict ? { ...ruling, verdict } : ruling;
      },
    };
  },
};
