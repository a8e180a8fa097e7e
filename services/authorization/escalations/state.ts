import type { RaisedEscalation, Review, Snapshot } from "../../../schemas/escalation.js";
import type { Action } from "../../../schemas/proposal.js";
import type { Decision, EscalationStatus } from "../../../schemas/state.js";
import type { Operation } from "../../../schemas/verdict.js";
import type { RecordedVote } from "../../../schemas/vote.js";

/** An escalation as authorization holds it. `raised` never changes, and is stored apart from the rest. */
export interface EscalationState {
  raised: RaisedEscalation;
  status: EscalationStatus;
  snapshot: number;
  reviews: Review[];
  votes: RecordedVote[];
  narrowed?: { action: Action; operation: Operation | null; digest: string; at: string };
  /** The latest delivery that failed for good, which may make the router hand over. */
  deliveryFailed?: { reviewer: string; at: string };
  decision?: Decision;
  traceparent?: string;
}

/** A higher snapshot replaces a lower one, until the escalation ends. */
export function withSnapshot(
  state: EscalationState | undefined,
  routed: Snapshot,
  traceparent?: string,
): EscalationState {
  const { escalation: raised, snapshot, reviews } = routed;
  if (!state) return { raised, status: "pending", snapshot, reviews, votes: [], traceparent };
  return state.status === "pending" && snapshot > state.snapshot ? { ...state, snapshot, reviews } : state;
}

/** A narrowing replaces the action, so every earlier vote but a pass no longer counts. */
export function withNarrowing(state: EscalationState, narrowed: EscalationState["narrowed"]): EscalationState {
  const votes = state.votes.map((vote) => (vote.disposition === "pass" ? vote : { ...vote, cleared: true }));
  return { ...state, narrowed, votes };
}

export function currentDigest({ raised, narrowed }: EscalationState): string {
  return narrowed?.digest ?? raised.digest;
}

export function currentAction({ raised, narrowed }: EscalationState): Action | undefined {
  return narrowed?.action ?? raised.proposal.action;
}

export function reviewersOf({ reviews }: Pick<EscalationState, "reviews">): string[] {
  return [...new Set(reviews.flatMap(({ reviewers }) => reviewers))];
}

/** The approvals of the action as it now stands. */
export function approvals({ votes }: EscalationState): RecordedVote[] {
  return votes.filter(
    ({ disposition, cleared }) => !cleared && (disposition === "approve" || disposition === "narrow"),
  );
}

export function approversOf(state: EscalationState, review: Review): string[] {
  const counted = approvals(state).filter(({ reviews }) => reviews.includes(review.id));
  return [...new Set(counted.map(({ reviewer }) => reviewer))];
}

export function isMet(state: EscalationState, review: Review): boolean {
  return approversOf(state, review).length >= review.quorum;
}

/** The earliest deadline among the reviews that lack their quorum. One that a narrowing reopened too late gets the latest. */
export function deadlineOf(state: EscalationState): Date {
  const ends = (reviews: Review[]): number[] => reviews.map(({ expires_at }) => Date.parse(expires_at));
  const reopenedMs = state.narrowed ? Date.parse(state.narrowed.at) : 0;
  const open = ends(state.reviews.filter((review) => !isMet(state, review))).filter((endMs) => endMs > reopenedMs);
  return new Date(open.length > 0 ? Math.min(...open) : Math.max(0, ...ends(state.reviews)));
}

/** The router asks nobody further for a review that has its quorum. */
export function canHandOver(state: EscalationState, review: Review): boolean {
  return review.tiers_left > 0 && !isMet(state, review);
}

export function hasPassed({ votes }: EscalationState, review: Review, reviewer: string): boolean {
  return votes.some(
    (vote) => vote.disposition === "pass" && vote.reviewer === reviewer && vote.reviews.includes(review.id),
  );
}
