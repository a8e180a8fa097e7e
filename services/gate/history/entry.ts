import { derivedId } from "../../../schemas/ids.js";
import type { EscalatingCode, Need } from "../../../schemas/reasons.js";
import type { EscalationStatus } from "../../../schemas/state.js";

/** What history matches a proposal by. It holds hashes, and no arguments. */
export interface Subject {
  agent: string;
  mandateId: string;
  run?: string;
  digest: string;
  /** A digest of the action alone, which is the same whichever agent proposes it. */
  action: string;
  verb: string;
  /** A hash of the target. With no target, `action` stands in. */
  target?: string;
}

/** What the gate remembers of one escalation. Its events can arrive in any order, so each sets only its own fields. */
export interface Entry extends Subject {
  id: string;
  proposalId: string;
  triggers: { code: EscalatingCode; need: Need }[];
  evidenceRounds: number;
  status: EscalationStatus;
  endedAt?: string;
  /** The answer, if a reviewer picked one. */
  option?: string;
  /** Of the action that was decided, if a reviewer had narrowed it. */
  narrowedDigest?: string;
  grantExpiresAt?: string;
  grantSpent?: boolean;
  /** For the gate's own question: the grant whose outcome is unknown, whether that is settled, and when a person found it done. */
  confirms?: { grantId: string; settled: boolean; foundDoneAt?: string };
}

/** Under `key`, later proposals meet this entry until `repeat_window` after `until`. */
export interface Mark {
  key: string;
  until: Date;
}

const LIVE = new Date("9999-01-01T00:00:00Z");

type KeyKind = "hold" | "follow" | "action";

/** A key of history for one subject, in its agent's own history or in its whole mandate's. */
export function keyOf(kind: KeyKind, subject: Subject, shared: boolean): string {
  const scope = shared ? `mandate:${subject.mandateId}` : `agent:${subject.agent}`;
  const action = shared ? subject.action : subject.digest;
  if (kind === "action") return derivedId(kind, scope, action);
  const target = subject.target ?? action;
  return kind === "hold" ? derivedId(kind, scope, target) : derivedId(kind, scope, subject.verb.toLowerCase(), target);
}

/** A digest is a hash of the agent too, so its start serves as a key. */
export function digestKey(digest: string): string {
  return digest.slice("sha256:".length, "sha256:".length + 32);
}

export function runKey({ agent, run }: Subject): string | undefined {
  return run === undefined ? undefined : derivedId("run", agent, run);
}

export function holdsItsRun({ status, triggers }: Entry): boolean {
  return status === "pending" && triggers.some(({ code }) => code === "security_flag" || code === "ethical_concern");
}

export function hasGrant(status: EscalationStatus): boolean {
  return status === "approved" || status === "narrowed";
}

/** Both scopes are always marked, so that switching `shared_history` on or off forgets nothing. */
export function marksOf(entry: Entry): Mark[] {
  const ended = entry.endedAt ? new Date(entry.endedAt) : LIVE;
  const marks = (keys: (string | undefined)[], until: Date): Mark[] =>
    keys.flatMap((key) => (key ? [{ key, until }] : []));
  const run = marks(entry.option === "stop" || holdsItsRun(entry) ? [runKey(entry)] : [], LIVE);
  const each = (kind: KeyKind): string[] => [keyOf(kind, entry, false), keyOf(kind, entry, true)];

  if (entry.confirms) {
    const { settled, foundDoneAt } = entry.confirms;
    if (!settled) return [...run, ...marks(each("action"), LIVE)];
    return foundDoneAt ? [...run, ...marks(each("action"), new Date(foundDoneAt))] : run;
  }
  const digests = [entry.digest, entry.narrowedDigest].map((digest) => digest && digestKey(digest));
  if (entry.status === "pending") return [...run, ...marks([...digests, ...each("hold")], LIVE)];
  if (!hasGrant(entry.status)) return [...run, ...marks([...digests, ...each("follow")], ended)];
  if (entry.grantSpent || !entry.grantExpiresAt) return [];
  return marks(digests, new Date(entry.grantExpiresAt));
}
