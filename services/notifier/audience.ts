import type { Policy } from "../../policy/compile.js";
import { isReviewer, notifierReviewers } from "../../policy/people.js";
import type { ReachedTier } from "../../schemas/escalation.js";
import { clearedReviewers, type Progress, type Routing } from "./progress.js";

/** Recipients that are no one person. A reviewer's name is never empty and never starts with this mark. */
const ROOM_MARK = "#";
const ENDPOINT = "";

export interface Addressee {
  /** `email`, `slack`, or a webhook's id. */
  channel: string;
  /** A reviewer's name, a Slack channel after the mark, or nothing for a webhook. */
  recipient: string;
}

export interface Ask {
  key: string;
  reviewers: string[];
}

/** The channels that are set up, and who has an address on them. */
export interface Reach {
  channels: readonly string[];
  policy: Policy;
}

export function roomOf(recipient: string): string | undefined {
  return recipient.startsWith(ROOM_MARK) ? recipient.slice(ROOM_MARK.length) : undefined;
}

export function isPerson(recipient: string): boolean {
  return recipient !== ENDPOINT && roomOf(recipient) === undefined;
}

export function isPersonal(channel: string): channel is "email" | "slack" {
  return channel === "email" || channel === "slack";
}

export function addressOf(policy: Policy, channel: "email" | "slack", reviewer: string): string | undefined {
  return isReviewer(policy, reviewer) ? policy.config.reviewers[reviewer]?.[channel] : undefined;
}

function recipientsIn({ reviewers, notify, slack_channel }: ReachedTier, channel: string): string[] {
  if (reviewers.length === 0 || notify?.includes(channel) === false) return [];
  if (!isPersonal(channel)) return [ENDPOINT];
  return channel === "slack" && slack_channel ? [`${ROOM_MARK}${slack_channel}`] : reviewers;
}

/** A person is asked once. A webhook or a Slack channel is asked once a tier, even if several reviews share that tier. */
export function asksOf({ reviews }: Routing, { channel, recipient }: Addressee): Ask[] {
  const asks = new Map<string, string[]>();
  for (const { route, tiers } of reviews) {
    for (const [index, tier] of tiers.entries()) {
      if (!recipientsIn(tier, channel).includes(recipient)) continue;
      if (isPerson(recipient)) return [{ key: "ask", reviewers: [recipient] }];
      const key = `ask ${index} ${route}`;
      asks.set(key, [...new Set([...(asks.get(key) ?? []), ...tier.reviewers])]);
    }
  }
  return [...asks].map(([key, reviewers]) => ({ key, reviewers }));
}

function hasAddress(policy: Policy, { channel, recipient }: Addressee): boolean {
  return !isPersonal(channel) || !isPerson(recipient) || addressOf(policy, channel, recipient) !== undefined;
}

/** Everyone whom the tiers so far reach, and those who must hear of a cleared approval or a lapsed grant. */
export function addresseesOf(progress: Progress, { channels, policy }: Reach): Addressee[] {
  const tiers = progress.routing?.reviews.flatMap((review) => review.tiers) ?? [];
  return channels.flatMap((channel) => {
    const asked = tiers.flatMap((tier) => recipientsIn(tier, channel));
    const concerned = isPersonal(channel) ? [...clearedReviewers(progress), ...(progress.lapsedFor ?? [])] : [];
    return [...new Set([...asked, ...concerned])]
      .map((recipient) => ({ channel, recipient }))
      .filter((addressee) => hasAddress(policy, addressee));
  });
}

/** Each reviewer and channel that an ask goes out for. */
export function askedOn(routing: Routing, reach: Reach): { reviewer: string; channel: string }[] {
  return addresseesOf({ routing }, reach).flatMap((addressee) => {
    const reviewers = new Set(asksOf(routing, addressee).flatMap((ask) => ask.reviewers));
    return [...reviewers].map((reviewer) => ({ reviewer, channel: addressee.channel }));
  });
}

/** The reviewers whom neither a channel of ours nor a team's own notifier reaches. */
export function unreachedReviewers(routing: Routing, reach: Reach): string[] {
  const { policy } = reach;
  const reached = new Set(askedOn(routing, reach).map(({ reviewer }) => reviewer));
  const tiers = routing.reviews.flatMap((review) => review.tiers);
  for (const notifier of Object.keys(policy.config.notifiers)) {
    const listed = notifierReviewers(policy, notifier);
    for (const { reviewers } of tiers.filter(({ notify }) => notify?.includes(notifier) !== false)) {
      for (const name of reviewers) if (listed.includes(name)) reached.add(name);
    }
  }
  return [...new Set(tiers.flatMap(({ reviewers }) => reviewers))].filter((name) => !reached.has(name));
}
