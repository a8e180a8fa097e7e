import type { Policy } from "../../policy/compile.js";
import { namedReviewers, presentReviewers } from "../../policy/people.js";
import type { Route, Tier } from "../../schemas/config.js";
import type { RaisedEscalation, ReachedTier, Review } from "../../schemas/escalation.js";
import { durationMs } from "../../schemas/primitives.js";
import type { Need } from "../../schemas/reasons.js";

const SHORTEST_REMINDED_WAIT_MS = durationMs("5m");
const REMIND_WITH_SHARE_LEFT = 0.25;

/** One review as the router keeps it. Its route is copied in, so a later configuration doesn't change it. */
export interface RoutedReview {
  id: string;
  need: Need;
  route: Route;
  tiers: ReachedTier[];
  mayNotApprove: string[];
  remindAt?: string;
  expiresAt: string;
}

function actsFor({ owner, proposal }: RaisedEscalation, policy: Policy, reviewer: string): boolean {
  const person = proposal.on_behalf_of?.toLowerCase();
  const email = policy.config.reviewers[reviewer]?.email;
  return reviewer === owner || [reviewer, email].some((known) => known && known.toLowerCase() === person);
}

function barred(route: Route, tiers: readonly ReachedTier[], escalation: RaisedEscalation, policy: Policy): string[] {
  // A question grants nothing, so the person whom the agent works for may answer it.
  if (route.allow_self_approval || !escalation.proposal.action) return [];
  const namesOwner = route.tiers.slice(0, tiers.length).some(({ reviewers }) => reviewers.includes("owner"));
  return [...new Set(tiers.flatMap(({ reviewers }) => reviewers))].filter(
    (reviewer) => actsFor(escalation, policy, reviewer) && !(namesOwner && reviewer === escalation.owner),
  );
}

function totalWaitMs(tiers: readonly Tier[]): number {
  return tiers.reduce((sum, { wait }) => sum + durationMs(wait), 0);
}

export function tiersLeft({ route, tiers }: RoutedReview): number {
  return route.tiers.length - tiers.length;
}

/** Reaches the next tier at `start`, and goes on past each in which nobody may approve. The deadline never moves later. */
export function handOver(
  review: RoutedReview,
  escalation: RaisedEscalation,
  policy: Policy,
  start: Date,
): RoutedReview {
  const [tier, ...later] = review.route.tiers.slice(review.tiers.length);
  if (!tier) return review;
  const named = namedReviewers(policy, tier.reviewers, escalation.owner);
  const present = presentReviewers(policy, named, start);
  // With nobody left to hand over to, someone who is away is a better hope than no one.
  const reviewers = present.length === 0 && later.length === 0 ? named : present;
  const expiresMs = Math.min(Date.parse(review.expiresAt), start.getTime() + totalWaitMs([tier, ...later]));
  const endsMs = Math.min(expiresMs, start.getTime() + durationMs(tier.wait));
  const waitMs = endsMs - start.getTime();
  const reached = {
    reviewers,
    notify: tier.notify,
    slack_channel: tier.slack_channel,
    ends_at: new Date(endsMs).toISOString(),
  };
  const tiers = [...review.tiers, reached];
  const next: RoutedReview = {
    ...review,
    tiers,
    mayNotApprove: barred(review.route, tiers, escalation, policy),
    remindAt:
      waitMs >= SHORTEST_REMINDED_WAIT_MS
        ? new Date(endsMs - waitMs * REMIND_WITH_SHARE_LEFT).toISOString()
        : undefined,
    expiresAt: new Date(expiresMs).toISOString(),
  };
  return reviewers.every((reviewer) => next.mayNotApprove.includes(reviewer))
    ? handOver(next, escalation, policy, start)
    : next;
}

export function openReview(
  need: Need,
  route: Route,
  escalation: RaisedEscalation,
  policy: Policy,
  now: Date,
): RoutedReview {
  const { expires_in } = escalation.proposal;
  const agentsLimitMs = expires_in
    ? Date.parse(escalation.raised_at) + durationMs(expires_in)
    : Number.POSITIVE_INFINITY;
  const expiresAt = new Date(Math.min(agentsLimitMs, now.getTime() + totalWaitMs(route.tiers))).toISOString();
  return handOver(
    { id: `${need}:${route.id}`, need, route, tiers: [], mayNotApprove: [], expiresAt },
    escalation,
    policy,
    now,
  );
}

export function toReview(review: RoutedReview): Review {
  const { id, need, route, tiers } = review;
  return {
    id,
    need,
    route: route.id,
    quorum: route.quorum,
    reviewers: [...new Set(tiers.flatMap(({ reviewers }) => reviewers))],
    may_not_approve: review.mayNotApprove,
    tiers,
    tiers_left: tiersLeft(review),
    grant_ttl: route.grant_ttl,
    expires_at: review.expiresAt,
  };
}
