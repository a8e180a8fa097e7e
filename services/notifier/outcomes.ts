import type { NewEvent } from "../../schemas/events/envelope.js";
import { derivedId } from "../../schemas/ids.js";
import { shortened } from "../../schemas/visible.js";
import { askedOn, type Reach } from "./audience.js";
import type { SendFailure } from "./channel.js";
import { afterFirstAsk, doneWith, type Notice, nextNotice, type Post } from "./notices.js";
import type { Progress, Routing } from "./progress.js";
import type { Delivery, Settled } from "./queue.js";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
/** An ask is tried for as long as the escalation is open. What follows it is tried for about an hour. */
const FOLLOW_UP_ATTEMPTS = 60;
const MAX_LISTED_DELIVERIES = 10_000;

/** A delivery that has something to say. */
export interface Errand<Known extends Progress = Progress> {
  delivery: Delivery;
  notice: Notice;
  progress: Known & { routing: Routing };
}

export interface Outcome {
  settled: Settled;
  events: NewEvent[];
}

export function idle(delivery: Delivery): Outcome {
  return { settled: { ...delivery, failures: 0, held: false }, events: [] };
}

export function postponed(delivery: Delivery, dueAt: Date): Outcome {
  return { settled: { ...delivery, dueAt }, events: [] };
}

export function retried(delivery: Delivery, failure: SendFailure, now: Date): Outcome {
  const backOffMs = Math.min(FIRST_RETRY_MS * 2 ** delivery.failures, LONGEST_RETRY_MS);
  const dueAt = new Date(now.getTime() + Math.max(backOffMs, failure.retryAfterMs ?? 0));
  return postponed({ ...delivery, failures: delivery.failures + 1 }, dueAt);
}

function movedOn({ delivery, progress }: Errand, told: Delivery["told"], now: Date): Settled {
  return { ...idle(delivery).settled, told, dueAt: nextNotice(progress, delivery, told, now) && now };
}

/** Only asks are reported: the router and the audit want to know whether a person was reached. */
function reports(
  { delivery, notice, progress }: Errand,
  result: string,
): { id: string; key: string; data: { escalation_id: string; reviewer: string; channel: string } }[] {
  return (notice.kind === "ask" ? notice.reviewers : []).map((reviewer) => ({
    id: derivedId(delivery.id, notice.key, reviewer, result),
    key: progress.routing.agent,
    data: { escalation_id: delivery.escalationId, reviewer, channel: delivery.channel },
  }));
}

export function sent(errand: Errand, post: Post | undefined, now: Date): Outcome {
  const { delivery, notice, progress } = errand;
  const isAsk = notice.kind === "ask";
  const told = doneWith({ ...delivery.told, posts: [...delivery.told.posts, ...(post ? [post] : [])] }, notice);
  const opensThread = isAsk && !told.asked && !delivery.held;
  return {
    settled: {
      ...movedOn(errand, opensThread ? afterFirstAsk(progress, delivery, told, now) : told, now),
      askedAt: isAsk ? now : delivery.askedAt,
    },
    events: reports(errand, "sent").map((report) => ({ name: "notification-sent", ...report })),
  };
}

/** Of a run of failures only the first is reported, and the one that ends it. */
export function failed(errand: Errand, failure: SendFailure, reach: Reach, now: Date): Outcome {
  const { delivery, notice, progress } = errand;
  const permanent = failure.permanent || (notice.kind !== "ask" && delivery.failures + 1 >= FOLLOW_UP_ATTEMPTS);
  const detail = shortened(failure.message, 500);
  const deliveries = permanent ? askedOn(progress.routing, reach).slice(0, MAX_LISTED_DELIVERIES) : undefined;
  const reported = permanent || delivery.failures === 0 ? reports(errand, permanent ? "given up" : "failed") : [];
  return {
    settled: permanent
      ? movedOn(errand, doneWith(delivery.told, notice), now)
      : retried(delivery, failure, now).settled,
    events: reported.map((report) => ({
      name: "notification-failed",
      ...report,
      data: { ...report.data, permanent, detail, deliveries },
    })),
  };
}
