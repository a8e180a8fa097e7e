import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { CaseEvent } from "./case.js";
import { ALL, account, type Posting } from "./posting.js";
import { agentOf, mergedRun, type Run, type RunEvent, runIdOf, type Unit, unitNews } from "./run.js";
import { placeOf, resolvedSignalPostings, verdictMeasures } from "./verdict.js";

/** Never `action-proposed`: it is unmasked, and `action-evaluated` has the proposal. */
export const READS = [
  "action-evaluated",
  "spot-check-requested",
  "escalation-routed",
  "vote-recorded",
  "decision-recorded",
  "outcome-reported",
  "spot-check-marked",
  "run-started",
  "worker-stepped",
  "unit-finished",
] as const;
export type Reads = (typeof READS)[number];

/** A batch of events, sorted into what counts at once and what must first join what is stored. */
export class Batch {
  readonly postings: Posting[] = [];
  readonly caseEvents: CaseEvent[] = [];
  readonly runs = new Map<string, Run>();
  readonly units: Unit[] = [];

  constructor(events: readonly BusEvent<Reads>[]) {
    for (const event of events) this.#add(event);
  }

  #add(event: BusEvent<Reads>): void {
    switch (event.name) {
      case "action-evaluated":
        this.#addVerdict(event);
        break;
      case "run-started":
      case "worker-stepped":
      case "unit-finished":
        this.#addRunEvent(event);
        break;
      case "outcome-reported":
        if (event.data.result === "unknown" || event.data.settles) this.caseEvents.push(event);
        break;
      default:
        this.caseEvents.push(event);
    }
  }

  #addVerdict(event: BusEvent<"action-evaluated">): void {
    const place = placeOf(event);
    const escalated = event.data.verdict.outcome === "escalate";
    if (escalated) this.caseEvents.push(event);
    else this.postings.push({ ...place, measures: verdictMeasures(event) });
    this.postings.push(...resolvedSignalPostings(event, place));
    if (place.run) this.#addToRun(place.run, { agent: event.data.agent, firstMs: place.atMs, escalated });
  }

  #addRunEvent(event: RunEvent): void {
    const agent = agentOf(event);
    const run = runIdOf(agent, event.data.run);
    const atMs = Date.parse(event.time);
    const start = event.name === "run-started" ? { atMs, level: event.data.level } : undefined;
    this.#addToRun(run, { agent, firstMs: atMs, escalated: false, start });
    if (event.name !== "run-started") this.units.push(unitNews(run, event));
    if (event.name === "worker-stepped") {
      this.postings.push({ atMs, accounts: [ALL, account("agent", agent)], run, measures: { worker_steps: 1 } });
    }
  }

  #addToRun(id: string, news: Run): void {
    this.runs.set(id, mergedRun(this.runs.get(id), news));
  }
}
