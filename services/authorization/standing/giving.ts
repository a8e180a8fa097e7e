import { mandateFor, type Policy } from "../../../policy/compile.js";
import { covering, lengthObjection, termsOf } from "../../../policy/standing/cover.js";
import { isClausesNeed } from "../../../policy/standing/offer.js";
import { Refusal } from "../../../schemas/errors.js";
import { derivedId } from "../../../schemas/ids.js";
import type { StandingApproval, StandingOffer } from "../../../schemas/standing.js";
import { approvals, approversOf, type EscalationState } from "../escalations/state.js";

function notAllowed(why: string): Refusal {
  return new Refusal("standing_not_allowed", `${why} No vote was recorded.`);
}

export const ONLY_WITH_APPROVE = notAllowed('"standing" goes with approve, and with no other vote.');

function whyNoOffer({ raised: { report } }: EscalationState): string {
  const always = report.triggers.find(({ code }) => code === "irreversible" || code === "requires_human");
  if (always) return `A person must decide each call like this (${always.code}).`;
  return "The mandate allows no standing approval for this call: a clause that asks has no `standing`, or the call lacks a value that later calls must share.";
}

/** Gives the escalation's offer if a vote may take it up for this long. */
export function offerFor(state: EscalationState, length: string, policy: Policy): StandingOffer | Refusal {
  const offer = state.raised.report.standing;
  const alone = (why: string): Refusal => notAllowed(`${why} You can approve this call alone.`);
  if (!offer) return alone(whyNoOffer(state));
  if (state.narrowed) return alone("This action has been narrowed.");
  if (mandateFor(policy, offer.agent)?.ref.version !== offer.mandate.version) {
    return alone("The mandate has changed since this call was proposed.");
  }
  if (!offer.routes.every((id) => state.reviews.some(({ need, route }) => need === "permission" && route === id))) {
    return alone("The routes have changed since this call was proposed.");
  }
  const objection = lengthObjection(offer, length);
  return objection === undefined ? offer : notAllowed(objection);
}

/** Gives the standing approvals that an approval brings, which is none unless every approver asked for them. */
export function givenWith(state: EscalationState, policy: Policy, now: Date): StandingApproval[] | undefined {
  const votes = approvals(state);
  const lengths = votes.flatMap(({ standing }) => standing?.for ?? []);
  const offer = state.raised.report.standing;
  if (!offer || lengths.length < votes.length) return undefined;
  const mandateEndsMs = mandateFor(policy, offer.agent)?.expiresAtMs ?? 0;
  const reviews = state.reviews.filter(({ need, route }) => need === "permission" && offer.routes.includes(route));
  return termsOf(offer, lengths, now).map((terms, index) => ({
    id: `sta_${derivedId("standing", state.raised.id, index)}`,
    ...terms,
    until: new Date(Math.min(Date.parse(terms.until), mandateEndsMs)).toISOString(),
    approvers: [...new Set(votes.map(({ reviewer }) => reviewer))],
    reviews: reviews.map((review) => ({ route: review.route, approvers: approversOf(state, review) })),
    escalation_id: state.raised.id,
    proposal_id: state.raised.proposal.id,
    given_at: now.toISOString(),
  }));
}

/** Says whether a standing approval of this offer would have covered another escalation, which is still pending. */
export function wouldCover(offer: StandingOffer, length: string, other: EscalationState, now: Date): boolean {
  const { triggers, standing: call } = other.raised.report;
  if (!call || other.status !== "pending" || other.narrowed) return false;
  const held = termsOf(offer, [length], now).map((terms) => ({ ...terms, used: 0 }));
  return triggers.every((reason) => !reason.need || isClausesNeed(reason)) && covering(call, held, now) !== undefined;
}
