import type { Commit, ServiceContext } from "../../platform/bus/service.js";
import type { Queryable } from "../../platform/db/database.js";
import type { Policy } from "../../policy/compile.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import type { Reason } from "../../schemas/reasons.js";
import type { Verdict } from "../../schemas/verdict.js";
import type { Entry } from "./history/entry.js";
import type { Candidate, Inputs, Submission } from "./proposals/candidate.js";
import type { WholeRecord } from "./proposals/record.js";

/** A check is a part of the gate that keeps state of its own. It implements only the steps that it needs. */
export interface Check {
  /** Declares the check's routes and background work. */
  start?(context: ServiceContext): void;
  /** Makes the function that gives the mandate stored inputs. That runs before the transaction, and for `/v1/check` too. */
  inputs?(context: ServiceContext): LoadInputs;
  /** Reads the state for a batch, under its agents' locks. All checks share the round trip, so it should await once. */
  load?(tx: Commit, batch: Batch): Promise<LoadedCheck>;
  /** The check sees only proposals that are escalating. It loads in a second round trip, which plain permits skip. */
  onlyEscalations?: boolean;
  /** Reads what it holds under these escalation ids, and gives the function that applies the endings to it. */
  loadForEndings?(tx: Commit, ids: readonly string[]): Promise<(endings: readonly Ending[]) => void>;
  /** Removes up to `RETENTION_BATCH` rows that nothing has needed since `cutoff`, and returns how many. */
  removeOld?(db: Queryable, cutoff: Date, now: Date): Promise<number>;
}

export type LoadInputs = (policy: Policy, submission: Pick<Submission, "agent" | "proposal">) => Promise<Inputs>;

export interface Batch {
  policy: Policy;
  now: Date;
  candidates: readonly Candidate[];
}

/** This holds a check's state for one batch. Proposals are decided one after another, and each sees what the earlier ones recorded. */
export interface LoadedCheck {
  /** A check that can turn a permit into an escalation must say here for which proposals it might. */
  mayEscalate?(candidate: Candidate): boolean;
  /** Takes the ruling so far, and returns it or a changed one. It does no I/O and changes no state. */
  decide(candidate: Candidate, ruling: Ruling): Ruling;
  /** Notes the final ruling in memory, once every check has decided. */
  record?(candidate: Candidate, ruling: Ruling): void;
  /** Writes what was recorded. The writes travel with the commit. */
  save?(): void;
}

export interface Ruling {
  verdict: Verdict;
  duplicateOf?: string;
  /** Reviewers have already sent this action back for evidence this many times. */
  evidenceRounds: number;
  /** The proposal tries again what these escalations asked for. */
  follows?: readonly Entry[];
  /** Reviewers are told this, if any are asked. It changes neither the verdict nor who is asked. */
  reminder?: Reason;
  /** A pending escalation would hold this proposal if it were permitted. */
  held?: boolean;
  /** A permit's grant lasts this long, if not for the usual `grant_ttl`. */
  grantTtlMs?: number;
}

/** An ending is a decision on a proposal, or the use or revocation of its grant. */
export interface Ending {
  /** This is the proposal's escalation id. It is derived, so a permit has one too. */
  id: string;
  event: BusEvent<"decision-recorded" | "grant-redeemed" | "grant-revoked">;
  /** This is the proposal as it was before this event. It is not loaded for a redemption. */
  record?: WholeRecord;
}

/** A denial stays as it is. */
export function escalate(ruling: Ruling, reasons: readonly Reason[]): Ruling {
  const { verdict } = ruling;
  if (verdict.outcome === "deny" || reasons.length === 0) return ruling;
  return { ...ruling, verdict: { ...verdict, outcome: "escalate", reasons: [...verdict.reasons, ...reasons] } };
}

/** An earlier denial keeps its own reason. */
export function deny(ruling: Ruling, reason: Reason, duplicateOf?: string): Ruling {
  const { verdict } = ruling;
  if (verdict.outcome === "deny") return ruling;
  return { ...ruling, duplicateOf, verdict: { ...verdict, outcome: "deny", reasons: [reason] } };
}
