import { escalationIdOf } from "../../../schemas/ids.js";
import { durationMs } from "../../../schemas/primitives.js";
import type { EscalatingCode } from "../../../schemas/reasons.js";
import { type Check, deny, type Ending, escalate, type LoadedCheck, type Ruling } from "../check.js";
import type { Candidate } from "../proposals/candidate.js";
import { afterEnding, type Entry } from "./entry.js";
import {
  deniedByHistory,
  evidenceRoundsAfter,
  followed,
  followingReasons,
  holdOn,
  type Lookup,
  lookupOf,
  reminderOf,
} from "./rules.js";
import { loadEntries, loadHistory, removeOldEntries, saveEntries } from "./store.js";

/** Names the escalation that a proposal says it `follows`, if it says so. */
function continuedIds({ agent, proposal: { follows } }: Candidate): string[] {
  return follows === undefined ? [] : [escalationIdOf(agent, follows)];
}

function pendingEntry(candidate: Candidate, { verdict, evidenceRounds }: Ruling): Entry {
  return {
    ...candidate.subject,
    id: escalationIdOf(candidate.agent, candidate.id),
    proposalId: candidate.id,
    status: "pending",
    triggers: verdict.reasons.flatMap(({ code, repeats, need }) =>
      need ? [{ code: repeats ?? (code as EscalatingCode), need }] : [],
    ),
    evidenceRounds,
  };
}

/** Denies repeats and held actions, and sends a new try at something that a person refused back to a person. */
export const history: Check = {
  async load(tx, { policy, now, candidates }): Promise<LoadedCheck> {
    const lookups = new Map<Candidate, Lookup>();
    for (const candidate of candidates) {
      const { verdict, mandate } = candidate.judgement;
      if (verdict.outcome === "deny") continue;
      lookups.set(candidate, lookupOf(candidate.subject, mandate?.sharedHistory ?? false));
    }
    const endedAfter = new Date(now.getTime() - durationMs(policy.config.settings.repeat_window));
    const [past, continued] = await Promise.all([
      loadHistory(tx, [...lookups.values()], endedAfter),
      loadEntries(tx, candidates.flatMap(continuedIds)),
    ]);
    return {
      mayEscalate(candidate): boolean {
        const lookup = lookups.get(candidate);
        return lookup !== undefined && followed(past, lookup).length > 0;
      },
      decide(candidate, ruling): Ruling {
        const lookup = lookups.get(candidate);
        if (!lookup) return ruling;
        const denial = deniedByHistory(past, lookup, ruling.verdict, now);
        if (denial) return deny(ruling, denial.reason, denial.duplicateOf);
        const earlier = followed(past, lookup);
        const named = continuedIds(candidate).flatMap((id) => continued.get(id) ?? []);
        const sentBack = named.filter(({ status }) => status === "evidence_requested");
        const evidenceRounds = evidenceRoundsAfter([...earlier, ...sentBack]);
        const held = holdOn(past, lookup, ruling.verdict) !== undefined;
        return escalate(
          { ...ruling, evidenceRounds, follows: earlier, held, reminder: reminderOf(past, lookup) },
          followingReasons(earlier, ruling.verdict.reasons),
        );
      },
      record(candidate, ruling): void {
        if (ruling.verdict.outcome === "escalate") past.raise(pendingEntry(candidate, ruling));
      },
      save: () => saveEntries(tx, past.raised),
    };
  },

  async loadForEndings(tx, ids): Promise<(endings: readonly Ending[]) => void> {
    const entries = await loadEntries(tx, ids);
    return (endings) => {
      const changed = new Map<string, Entry>();
      for (const { id, event } of endings) {
        const entry = changed.get(id) ?? entries.get(id);
        if (entry) changed.set(id, afterEnding(entry, event));
      }
      saveEntries(tx, [...changed.values()]);
    };
  },

  removeOld: removeOldEntries,
};
