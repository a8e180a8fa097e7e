import type { Policy } from "../../policy/compile.js";
import type { ReachedTier } from "../../schemas/escalation.js";
import type { BusEvent } from "../../schemas/events/envelope.js";

/** This holds what the notifiers have said of each delivery. `tried` is one that is known to exist, and has no result yet. */
export type Deliveries = { reviewer: string; channel: string; result: "tried" | "sent" | "failed" }[];

export type DeliveryEvent = BusEvent<"notification-sent" | "notification-failed">;

export function afterDelivery(deliveries: Deliveries, event: DeliveryEvent, policy: Policy): Deliveries {
  const [role, name = ""] = event.source.split(":");
  const own = role === "service";
  // A team's notifier may report only on its own channel and its own reviewers.
  if (!own && !policy.people.servedBy(name).includes(event.data.reviewer)) return deliveries;
  const failure = event.name === "notification-failed" ? event.data : undefined;
  const result = failure ? (failure.permanent ? "failed" : "tried") : "sent";
  const news: Deliveries = [
    { reviewer: event.data.reviewer, channel: own ? event.data.channel : name, result },
    ...(own ? (failure?.deliveries ?? []) : []).map((delivery) => ({ ...delivery, result: "tried" as const })),
  ];
  const rank = ["tried", "failed", "sent"];
  const best = new Map<string, Deliveries[number]>();
  for (const delivery of [...deliveries, ...news].sort((a, b) => rank.indexOf(a.result) - rank.indexOf(b.result))) {
    best.set(`${delivery.reviewer}\n${delivery.channel}`, delivery);
  }
  return [...best.values()];
}

export function failures(deliveries: Deliveries): number {
  return deliveries.filter(({ result }) => result === "failed").length;
}

/** Tells whether the tier's deliveries were tried and all failed for good. A tier with no deliveries has not failed. */
export function unreachable(tier: ReachedTier, deliveries: Deliveries, policy: Policy): boolean {
  const theirs = deliveries.filter(({ reviewer }) => tier.reviewers.includes(reviewer));
  const awaited = Object.keys(policy.config.notifiers)
    .filter((channel) => tier.notify?.includes(channel) ?? true)
    .flatMap((channel) => policy.people.servedBy(channel).map((reviewer) => ({ reviewer, channel })))
    .filter(({ reviewer }) => tier.reviewers.includes(reviewer));
  return (
    theirs.length > 0 &&
    theirs.every(({ result }) => result === "failed") &&
    awaited.every((wanted) =>
      theirs.some(({ reviewer, channel }) => reviewer === wanted.reviewer && channel === wanted.channel),
    )
  );
}
