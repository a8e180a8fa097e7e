import type { Settings } from "../../../schemas/config.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import type { EscalatingCode, Reason } from "../../../schemas/reasons.js";
import type { Verdict } from "../../../schemas/verdict.js";
import type { Entry } from "../history/entry.js";
import {
  type Denial,
  deniedByHistory,
  evidenceRoundsAfter,
  followed,
  followingReasons,
  type History,
} from "../history/rules.js";
import { admitEscalation, floodWindows, overLimit, reserveAllowances } from "../limits/rules.js";
import type { Window, Windows } from "../limits/windows.js";
import type { Candidate } from "./candidate.js";

/** What the earlier proposals have left. Deciding one adds to it, so that a batch is judged one after another. */
export interface Past {
  history: History;
  windows: Windows;
  /** The escalations that proposals name in `follows`, by id. */
  continued: ReadonlyMap<string, Entry>;
}

export interface Ruling {
  verdict: Verdict;
  duplicateOf?: string;
  entry?: Entry;
}

export function mayEscalate({ lookup, judgement, allowances }: Candidate, history: History): boolean {
  if (!lookup) return false;
  return judgement.verdict.outcome === "escalate" || allowances.length > 0 || followed(history, lookup).length > 0;
}

export function windowsOf({ agent, allowances }: Candidate): Window[] {
  return [...floodWindows(agent), ...allowances.flatMap(({ windows }) => windows)];
}

function escalated(verdict: Verdict, more: readonly Reason[]): Verdict {
  return more.length === 0 ? verdict : { ...verdict, outcome: "escalate", reasons: [...verdict.reasons, ...more] };
}

function denied(verdict: Verdict, { reason, duplicateOf }: Denial): Ruling {
  return { verdict: { ...verdict, outcome: "deny", reasons: [reason] }, duplicateOf };
}

/** The gate's second step: limits, then history. It only ever tightens what the mandate said. */
export function decide(
  candidate: Candidate,
  { history, windows, continued }: Past,
  settings: Settings,
  now: Date,
): Ruling {
  const { agent, id, proposal, lookup, allowances, judgement } = candidate;
  if (!lookup) return { verdict: judgement.verdict };
  const { operation } = judgement.verdict;
  const limited = escalated(judgement.verdict, overLimit(allowances, operation, windows));
  const denial = deniedByHistory(history, lookup, limited, now);
  if (denial) return denied(limited, denial);

  const earlier = followed(history, lookup);
  const verdict = escalated(limited, followingReasons(earlier, limited.reasons));
  if (verdict.outcome === "permit") {
    reserveAllowances(allowances, operation, windows, undefined);
    return { verdict };
  }

  const escalationId = escalationIdOf(agent, id);
  const flood = admitEscalation(agent, escalationId, settings, windows);
  if (flood) return denied(verdict, { reason: flood });
  reserveAllowances(allowances, operation, windows, escalationId);
  const named = proposal.follows === undefined ? undefined : continued.get(escalationIdOf(agent, proposal.follows));
  const entry: Entry = {
    ...candidate.subject,
    id: escalationId,
    proposalId: id,
    status: "pending",
    triggers: verdict.reasons.flatMap(({ code, repeats, need }) =>
      need ? [{ code: repeats ?? (code as EscalatingCode), need }] : [],
    ),
    evidenceRounds: evidenceRoundsAfter(named?.status === "evidence_requested" ? [...earlier, named] : earlier),
  };
  history.raise(entry);
  return { verdict, entry };
}
