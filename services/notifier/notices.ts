import { type Addressee, asksOf, isPerson, isPersonal } from "./audience.js";
import { clearedReviewers, hasApproved, isOpen, type Progress } from "./progress.js";

/** One thing to say about an escalation. `update` rewrites the messages that were already posted. */
export interface Notice {
  kind: "ask" | "reminder" | "narrowed" | "update" | "ended" | "lapsed";
  /** A recipient gets each key once. */
  key: string;
  reviewers: string[];
  /** For a reminder: when the tier runs out. */
  endsAt?: string;
}

/** A Slack message, which can be rewritten. */
export interface Post {
  channel: string;
  ts: string;
}

/** What a recipient has had so far. */
export interface Told {
  /** The notices that were sent, or given up. */
  keys: string[];
  /** An ask of its own arrived. One that failed, or that a digest listed, has no thread to follow up. */
  asked: boolean;
  posts: Post[];
}

export const NOTHING_TOLD: Told = { keys: [], asked: false, posts: [] };

function reminders(progress: Progress, asked: readonly string[], now: Date): Notice[] {
  const passed = (name: string): boolean =>
    progress.votes?.some(({ reviewer, disposition }) => reviewer === name && disposition === "pass") ?? false;
  const due = (progress.reminders ?? []).filter(
    ({ reviewer, endsAt }) =>
      asked.includes(reviewer) &&
      now.getTime() < Date.parse(endsAt) &&
      !hasApproved(progress, reviewer) &&
      !passed(reviewer),
  );
  return [...new Set(due.map(({ endsAt }) => endsAt))].sort().map((endsAt) => ({
    kind: "reminder",
    key: `reminder ${endsAt}`,
    reviewers: due.filter((each) => each.endsAt === endsAt).map(({ reviewer }) => reviewer),
    endsAt,
  }));
}

/** All that is true to tell this recipient now, in the order in which to tell it. */
function noticesFor(progress: Progress, addressee: Addressee, told: Told, now: Date): Notice[] {
  const { routing, narrowing, ending, lapsedFor, votes = [] } = progress;
  if (!routing) return [];
  const { channel, recipient } = addressee;
  const asks = asksOf(routing, addressee);
  const reviewers = [...new Set(asks.flatMap((ask) => ask.reviewers))];
  const open = isOpen(progress, now);
  const followsAll = told.asked && !isPersonal(channel);
  const concerns = (people: string[]): boolean => followsAll || (isPerson(recipient) && people.includes(recipient));
  const notices: Notice[] = [];

  if (open) notices.push(...asks.map((ask): Notice => ({ kind: "ask", ...ask })));
  if (told.posts.length > 0) {
    const key = `update ${routing.snapshot} ${votes.length} ${ending?.status} ${lapsedFor !== undefined}`;
    notices.push({ kind: "update", key, reviewers });
  }
  // A narrowing that met every review has decided the escalation, and its ending is on the way.
  const undecided = routing.reviews.some(({ id }) => !narrowing?.met.includes(id));
  if (open && narrowing && undecided && concerns(clearedReviewers(progress))) {
    notices.push({ kind: "narrowed", key: `narrowed ${narrowing.number}`, reviewers: clearedReviewers(progress) });
  }
  if (open && told.asked) notices.push(...reminders(progress, reviewers, now));
  if (ending && told.asked && told.posts.length === 0) notices.push({ kind: "ended", key: "ended", reviewers });
  if (lapsedFor && concerns(lapsedFor)) notices.push({ kind: "lapsed", key: "lapsed", reviewers: lapsedFor });
  return notices;
}

/**
 * The next thing owed to a recipient. It follows from where the escalation stands and not from the event that woke the
 * delivery, so a late or retried message is never stale, and no ask goes out after the ending.
 */
export function nextNotice(progress: Progress, addressee: Addressee, told: Told, now: Date): Notice | undefined {
  return noticesFor(progress, addressee, told, now).find(({ key }) => !told.keys.includes(key));
}

export function doneWith(told: Told, notice: Notice): Told {
  return { ...told, keys: [...told.keys, notice.key] };
}

/** A first ask is up to date, so it stands for the updates and reminders so far. */
export function afterFirstAsk(progress: Progress, addressee: Addressee, told: Told, now: Date): Told {
  const asked = { ...told, asked: true };
  return noticesFor(progress, addressee, asked, now)
    .filter(({ kind }) => kind === "update" || kind === "reminder")
    .reduce(doneWith, asked);
}
