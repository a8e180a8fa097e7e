import type { Policy } from "../../../policy/compile.js";
import { proposalDigest } from "../../../policy/digest.js";
import { isReviewer, notifierReviewers } from "../../../policy/people.js";
import { Refusal } from "../../../schemas/errors.js";
import type { Vote } from "../../../schemas/vote.js";
import { currentDigest, type EscalationState, reviewersOf } from "./state.js";

export interface Ballot {
  reviewer: string;
  /** ROLE:NAME of whoever brought it. */
  via: string;
  vote: Vote;
  /** The id of its vote-submitted event, if it came over the bus. */
  voteId?: string;
}

function invalid(detail: string): Refusal {
  return new Refusal("invalid_request", detail);
}

function refuseVoter(state: EscalationState, { reviewer, via }: Ballot, policy: Policy): Refusal | undefined {
  const [role, name = ""] = via.split(":");
  if (role === "notifier" && !notifierReviewers(policy, name).includes(reviewer)) {
    return new Refusal(
      "forbidden",
      `This notifier may not vote for ${reviewer}. List them for it under \`notifiers\`.`,
    );
  }
  if (!isReviewer(policy, reviewer)) {
    return new Refusal("not_a_reviewer", `${reviewer} is not under \`reviewers\` in the configuration, so can't vote.`);
  }
  if (reviewersOf(state).includes(reviewer)) return undefined;
  return new Refusal("not_a_reviewer", "This escalation has not been routed to you, so your vote changes nothing.");
}

function refuseLate({ status, decision }: EscalationState): Refusal | undefined {
  if (status === "pending") return undefined;
  if (status === "expired")
    return new Refusal("expired", "This escalation has expired. Nothing ran, and the agent has been told.");
  const by = decision?.by.length ? ` by ${decision.by.join(", ")}` : "";
  return new Refusal("already_decided", `This escalation has already ended: ${status.replace("_", " ")}${by}.`);
}

function refuseForm({ raised }: EscalationState, { disposition, comment, action, option }: Vote): Refusal | undefined {
  // An `action` beside `approve` must not be dropped in silence: its sender believes that they are narrowing.
  if ((disposition === "narrow") !== (action !== undefined))
    return invalid('"action" goes with narrow, which needs it, and with no other vote.');
  if ((disposition === "answer") !== (option !== undefined))
    return invalid('"option" goes with answer, which needs it, and with no other vote.');
  if (disposition === "request_evidence" && !comment?.trim())
    return invalid('"comment" is required: say what evidence you need.');
  const answers = raised.report.options.filter((each) => each.disposition === "answer").map(({ id }) => id);
  const grants = disposition === "approve" || disposition === "narrow";
  const needsAnswer = raised.confirms ? disposition !== "pass" : grants && !raised.proposal.action;
  if (option === undefined ? !needsAnswer : answers.includes(option)) return undefined;
  return invalid(
    `${option === undefined ? "This is a question" : "That is not an answer here"}. Answer with one of: ${answers.join(", ")}.`,
  );
}

/** The narrowing that stands, sent again. It carries the digest that it replaced, and is not stale for that. */
export function repeatsNarrowing(state: EscalationState, { reviewer, vote: { action, digest } }: Ballot): boolean {
  const last = state.votes.findLast(({ disposition }) => disposition === "narrow");
  if (!action || last?.reviewer !== reviewer || last.digest !== digest) return false;
  return proposalDigest(state.raised.agent, { action }) === currentDigest(state);
}

function refuseDigest(state: EscalationState, ballot: Ballot): Refusal | undefined {
  const { disposition, digest } = ballot.vote;
  const earlier = state.votes.some((vote) => vote.digest === digest);
  if (digest === currentDigest(state) || (disposition === "reject" && earlier)) return undefined;
  if (repeatsNarrowing(state, ballot)) return undefined;
  return new Refusal(
    "stale_digest",
    "The action is not the one that you saw. Read it as it now stands, and vote again.",
  );
}

/** What can be said against a ballot whatever its disposition. Who is asking comes first, so that a stranger learns nothing. */
export function refuseBallot(state: EscalationState, ballot: Ballot, policy: Policy): Refusal | undefined {
  return (
    refuseVoter(state, ballot, policy) ??
    refuseLate(state) ??
    refuseForm(state, ballot.vote) ??
    refuseDigest(state, ballot)
  );
}
