import type { Commit, ServiceContext } from "../../../platform/bus/service.js";
import { grantTimes } from "../../../platform/keys/signer.js";
import type { Policy } from "../../../policy/compile.js";
import { Refusal } from "../../../schemas/errors.js";
import { escalationIdOf } from "../../../schemas/ids.js";
import { MAX_BODY_BYTES } from "../../../schemas/json-limits.js";
import { durationMs } from "../../../schemas/primitives.js";
import { loadEvidence } from "../evidence/load.js";
import { loadEntries, loadHistory, saveEntries } from "../history/store.js";
import { loadWindows, saveWindows } from "../limits/store.js";
import { type Candidate, type Submission, toCandidate } from "./candidate.js";
import { eventsOf, type Occasion, refusedEvent } from "./events.js";
import { isWhole, type ProposalRecord, refOf, type WholeRecord } from "./record.js";
import { decide, mayEscalate, type Past, type Ruling, windowsOf } from "./rules.js";
import { insertRecords, loadRecent, loadRecords, MAX_RECENT_ACTIONS } from "./store.js";

const STATUS = { permit: "permitted", deny: "denied", escalate: "pending" } as const;

const CONFLICT = new Refusal(
  "id_conflict",
  "This id belongs to a proposal with other content. Give a new proposal a new id.",
);
const FORGOTTEN = new Refusal(
  "id_conflict",
  "This id belongs to a proposal whose record has been removed. Use a new id.",
);
const EXPANDED = new Refusal(
  "too_large",
  `With its numbers written out, the proposal is larger than ${MAX_BODY_BYTES / 1024} KiB.`,
);

interface Loaded extends Past {
  known: Map<string, ProposalRecord>;
  recent: ProposalRecord[];
}

/** One round trip for a batch of plain permits, and a second only if something may escalate. */
async function load(tx: Commit, policy: Policy, candidates: readonly Candidate[], now: Date): Promise<Loaded> {
  const lookups = candidates.flatMap(({ lookup }) => lookup ?? []);
  const endedAfter = new Date(now.getTime() - durationMs(policy.config.settings.repeat_window));
  const [known, history] = await Promise.all([loadRecords(tx, candidates), loadHistory(tx, lookups, endedAfter)]);
  const rising = candidates.filter((candidate) => mayEscalate(candidate, history));
  const named = rising.flatMap(({ agent, proposal: { follows } }) => (follows ? [escalationIdOf(agent, follows)] : []));
  const [windows, continued, recent] = await Promise.all([
    loadWindows(tx, rising.flatMap(windowsOf), now),
    loadEntries(tx, named),
    loadRecent(
      tx,
      rising.map(({ subject }) => subject).filter(({ run }) => run !== undefined),
    ),
  ]);
  return { known, history, windows, continued, recent };
}

function toRecord(candidate: Candidate, { verdict, duplicateOf }: Ruling, { policy, now }: Occasion): WholeRecord {
  const { agent, id, content, digest, facts, proposal } = candidate;
  const permit =
    verdict.outcome === "permit" ? grantTimes(now, durationMs(policy.config.settings.grant_ttl)) : undefined;
  const state = { digest, verdict, duplicate_of: duplicateOf, permit, facts };
  return { agent, id, content, run: proposal.run, status: STATUS[verdict.outcome], at: now, state };
}

/** Judges a batch, from HTTP or from the bus alike. The caller has taken the agents' turns. */
export async function judgeAll(
  tx: Commit,
  { clock, publicUrl }: ServiceContext,
  policy: Policy,
  submissions: readonly Submission[],
): Promise<(WholeRecord | Refusal)[]> {
  const now = clock.now();
  const { facts, findSource } = await loadEvidence(
    tx,
    policy,
    submissions.map(({ proposal }) => proposal),
    now,
  );
  const candidates = submissions.map((each, index) =>
    toCandidate(policy, each, { facts: facts[index], findSource }, now),
  );
  const past = await load(tx, policy, candidates, now);
  const fresh: (WholeRecord & { proposal: string })[] = [];
  const occasion: Occasion = {
    policy,
    now,
    publicUrl: publicUrl(),
    random: Math.random,
    recent: ({ subject }) =>
      subject.run === undefined
        ? []
        : [...fresh.toReversed(), ...past.recent]
            .filter(({ agent, run }) => agent === subject.agent && run === subject.run)
            .slice(0, MAX_RECENT_ACTIONS),
  };

  function judgeOne(candidate: Candidate): WholeRecord | Refusal {
    const earlier = past.known.get(refOf(candidate));
    if (earlier && earlier.content !== candidate.content) return CONFLICT;
    if (earlier) return isWhole(earlier) ? earlier : FORGOTTEN;
    const proposal = JSON.stringify(candidate.proposal);
    if (proposal.length * 3 > MAX_BODY_BYTES && Buffer.byteLength(proposal) > MAX_BODY_BYTES) return EXPANDED;

    const ruling = decide(candidate, past, policy.config.settings, now);
    tx.emit(...eventsOf(candidate, ruling, occasion));
    const record = { ...toRecord(candidate, ruling, occasion), proposal };
    past.known.set(refOf(record), record);
    fresh.push(record);
    return record;
  }

  const results = candidates.map((candidate) => {
    const result = judgeOne(candidate);
    if (result instanceof Refusal) tx.emit(refusedEvent(candidate.agent, candidate.id, candidate.content, result));
    return result;
  });
  insertRecords(tx, fresh);
  saveEntries(tx, past.history.raised);
  saveWindows(tx, past.windows);
  return results;
}
