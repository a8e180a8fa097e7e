import { proposalDigest } from "../../../policy/digest.js";
import { evaluate } from "../../../policy/evaluate.js";
import { notNarrower } from "../../../policy/narrowing.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Review } from "../../../schemas/escalation.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import type { NewEvent } from "../../../schemas/events/envelope.js";
import type { Action } from "../../../schemas/proposal.js";
import { objectionOf } from "../grants/presentation.js";
import { type Ballot, refuseBallot, repeatsNarrowing } from "./ballot.js";
import { endWithoutGrant, grantIfMet, type Moment, type Step } from "./ending.js";
import { approversOf, canHandOver, currentAction, type EscalationState, hasPassed, isMet } from "./state.js";

const ENDINGS = { reject: "rejected", request_evidence: "evidence_requested", answer: "answered" } as const;

type Extras = Pick<EventData<"vote-recorded">, "narrowed" | "passed">;

function recorded(
  before: EscalationState,
  ballot: Ballot,
  reviews: readonly Review[],
  now: Date,
  extras: Extras = {},
): Step {
  const { reviewer, via, voteId } = ballot;
  const { disposition, digest, comment, option, sources } = ballot.vote;
  const counted = { reviews: reviews.map(({ id }) => id), at: now.toISOString() };
  const vote = {
    reviewer,
    via,
    disposition,
    digest,
    comment: comment?.trim() || undefined,
    option,
    sources,
    ...counted,
  };
  const state = { ...before, votes: [...before.votes, vote] };
  const { id, agent, proposal } = state.raised;
  const number = state.votes.length;
  const reviews_met = state.reviews.filter((review) => isMet(state, review)).map((review) => review.id);
  const data = {
    agent,
    proposal_id: proposal.id,
    escalation_id: id,
    ...vote,
    vote_id: voteId,
    number,
    reviews_met,
    ...extras,
  };
  const event: NewEvent = {
    name: "vote-recorded",
    id: `${id}:${number}`,
    key: agent,
    traceparent: state.traceparent,
    data,
  };
  return { state, events: [event] };
}

function followedBy(first: Step, next: (state: EscalationState) => Step): Step {
  const second = next(first.state);
  // The router has nothing to do about a vote that ends the escalation.
  const unhurried = second.state.status !== "pending";
  return { ...second, events: [...first.events.map((event) => ({ ...event, unhurried })), ...second.events] };
}

function narrowedTo(state: EscalationState, action: Action, { policy, now }: Moment): Extras["narrowed"] | Refusal {
  const { agent, needs, report } = state.raised;
  const wider = notNarrower(report.narrowable, currentAction(state) as Action, action);
  if (wider) return new Refusal("not_narrower", wider);
  const { verdict } = evaluate(policy, { agent, action, facts: report.facts ?? undefined, now });
  const objection = objectionOf(verdict, needs);
  if (objection !== undefined)
    return new Refusal("denied_by_mandate", `The mandate does not allow this narrower action. ${objection}`);
  return { action, operation: verdict.operation, digest: proposalDigest(agent, { action }) };
}

function approve(state: EscalationState, ballot: Ballot, theirs: readonly Review[], moment: Moment): Step | Refusal {
  const { reviewer, vote } = ballot;
  const { now } = moment;
  const allowed = theirs.filter(({ may_not_approve }) => !may_not_approve.includes(reviewer));
  if (allowed.length === 0) {
    return new Refusal("self_approval", "This agent acts for you, so someone else must approve. You may still reject.");
  }
  if (!vote.action) {
    const fresh = allowed.filter((review) => !approversOf(state, review).includes(reviewer));
    return fresh.length === 0
      ? { state, events: [] }
      : followedBy(recorded(state, ballot, fresh, now), (next) => grantIfMet(next, moment));
  }
  const narrowed = narrowedTo(state, vote.action, moment);
  if (narrowed instanceof Refusal) return narrowed;
  const replaced: EscalationState = {
    ...state,
    narrowed: narrowed && { ...narrowed, at: now.toISOString() },
    votes: state.votes.map((earlier) => (earlier.disposition === "pass" ? earlier : { ...earlier, cleared: true })),
  };
  return followedBy(recorded(replaced, ballot, allowed, now, { narrowed }), (next) => grantIfMet(next, moment));
}

/** Only the current tier can pass, and the last has nobody to pass to. Then the vote is a note to the others. */
function pass(state: EscalationState, ballot: Ballot, theirs: readonly Review[], now: Date): Step {
  const { reviewer } = ballot;
  const fresh = theirs.filter(
    (review) =>
      canHandOver(state, review) &&
      review.tiers.at(-1)?.reviewers.includes(reviewer) &&
      !hasPassed(state, review, reviewer),
  );
  const passedBefore = state.votes.some((vote) => vote.reviewer === reviewer && vote.disposition === "pass");
  if (passedBefore && fresh.length === 0) return { state, events: [] };
  return recorded(state, ballot, fresh, now, {
    passed: fresh.map(({ id, tiers }) => ({ review: id, tier: tiers.length })),
  });
}

/** The one rule for a vote from anywhere. The caller has expired the escalation if it was due. A repeat has no events. */
export function castVote(state: EscalationState, ballot: Ballot, moment: Moment): Step | Refusal {
  const { policy, now } = moment;
  const refusal = refuseBallot(state, ballot, policy);
  if (refusal) return refusal;
  if (repeatsNarrowing(state, ballot)) return { state, events: [] };
  const { disposition, comment, option, sources } = ballot.vote;
  const theirs = state.reviews.filter(({ reviewers }) => reviewers.includes(ballot.reviewer));
  if (disposition === "approve" || disposition === "narrow") return approve(state, ballot, theirs, moment);
  if (disposition === "pass") return pass(state, ballot, theirs, now);
  if (
    disposition === "request_evidence" &&
    state.raised.evidence_rounds >= policy.config.settings.max_evidence_rounds
  ) {
    return new Refusal(
      "evidence_rounds_spent",
      "Evidence has been requested as often as is allowed. Decide on what there is.",
    );
  }
  const decision = {
    by: [ballot.reviewer],
    comment: comment?.trim() || undefined,
    option,
    sources,
    at: now.toISOString(),
  };
  return followedBy(recorded(state, ballot, [], now), (next) => endWithoutGrant(next, ENDINGS[disposition], decision));
}
