import { EVENT_NAMES } from "../../schemas/events/catalogue.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { escalationOf } from "./subjects.js";

function isFirstRouting(event: BusEvent): boolean {
  return event.name === "escalation-routed" && event.data.snapshot <= 1;
}

/** Whether `earlier` had to happen before `event`, both being about the same escalation or grant. */
function causes(earlier: BusEvent, event: BusEvent): boolean {
  const { name, data } = earlier;
  if (name === "action-evaluated") return event.name !== "action-evaluated" && event.name !== "proposal-refused";
  const began = name === "escalation-raised" || isFirstRouting(earlier);
  switch (event.name) {
    case "escalation-routed":
      return name === "escalation-raised" || (name === "escalation-routed" && data.snapshot < event.data.snapshot);
    case "notification-sent":
    case "notification-failed":
    case "reminder-due":
    case "vote-submitted":
      return began;
    case "vote-recorded":
      if (name === "vote-recorded") return data.number < event.data.number;
      return began || (name === "vote-submitted" && earlier.id === event.data.vote_id);
    case "vote-refused":
      if (name === "decision-recorded") return event.data.code === "already_decided";
      return began || (name === "vote-submitted" && earlier.id === event.data.vote_id);
    case "withdrawal-requested":
      return name === "escalation-raised";
    case "decision-recorded":
      if (name === "withdrawal-requested") return event.data.status === "withdrawn";
      return began || name === "vote-recorded";
    case "standing-approval-ended":
    case "grant-redeemed":
    case "grant-revoked":
    case "grant-lapsed":
      return name === "decision-recorded";
    case "outcome-reported":
      if (name === "outcome-reported") return data.result === "unknown" && event.data.result !== "unknown";
      return name === "grant-redeemed";
    case "spot-check-routed":
      return name === "spot-check-requested";
    case "spot-check-marked":
      return name === "spot-check-requested" || name === "spot-check-routed";
    default:
      return false;
  }
}

/** The question of whether an action took effect follows that action, and its answer may settle the outcome. */
function causesAcross(earlier: BusEvent, event: BusEvent): boolean {
  if (event.name === "escalation-raised" && event.data.confirms) {
    return earlier.name === "outcome-reported" ? earlier.data.result === "unknown" : earlier.name === "grant-redeemed";
  }
  const settles = event.name === "outcome-reported" && event.data.settles === true;
  return settles && earlier.name === "decision-recorded" && earlier.data.status === "answered";
}

function byTime(a: BusEvent, b: BusEvent): number {
  const byName = EVENT_NAMES.indexOf(a.name) - EVENT_NAMES.indexOf(b.name);
  return Date.parse(a.time) - Date.parse(b.time) || byName || (a.id < b.id ? -1 : 1);
}

/** By time, except that nothing precedes its cause: clocks differ, and topics arrive in any order. */
export function inCausalOrder(events: readonly BusEvent[]): BusEvent[] {
  const timeline = events.toSorted(byTime).map((event) => ({ event, thread: escalationOf(event), placed: false }));
  const ordered: BusEvent[] = [];
  function place(entry: (typeof timeline)[number]): void {
    entry.placed = true;
    for (const other of timeline) {
      const together = other.thread === entry.thread || !other.thread || !entry.thread;
      if (!other.placed && (together ? causes : causesAcross)(other.event, entry.event)) place(other);
    }
    ordered.push(entry.event);
  }
  for (const entry of timeline) if (!entry.placed) place(entry);
  return ordered;
}
