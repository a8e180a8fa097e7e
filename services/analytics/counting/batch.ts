import type { BusEvent } from "../../../schemas/events/envelope.js";
import type { CaseEvent } from "./case.js";
import { ALL, type MetricDelta, seriesOf } from "./delta.js";
import { agentOf, mergedRun, type Run, type RunEvent, runIdOf, type Unit, unitUpdate } from "./run.js";
import { placeOf, resolvedSignalDeltas, verdictMeasures } from "./verdict.js";
import { watchedDelta } from "./watched.js";

/** Analytics never reads `action-proposed`, which is unmasked. `action-evaluated` holds the masked proposal. */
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

/** Sorts a batch's events into those that count at once and those that must be merged with stored state first. */
export class Batch {
  readonly deltas: MetricDelta[] = [];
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
    const { watched } = event.data.verdict;
    if (watched) {
      this.deltas.push(watchedDelta(event, watched));
      return;
    }
    const place = placeOf(event);
    const escalated = event.data.verdict.outcome === "escalate";
    if (escalated) this.caseEvents.push(event);
    else this.deltas.push({ ...place, measures: verdictMeasures(event) });
    this.deltas.push(...resolvedSignalDeltas(event, place));
    if (place.run) this.#addToRun(place.run, { agent: event.data.agent, firstMs: place.atMs, escalated });
  }

  #addRunEvent(event: RunEvent): void {
    const agent = agentOf(event);
    const run = runIdOf(agent, event.data.run);
    const atMs = Date.parse(event.time);
    const start = event.name === "run-started" ? { atMs, level: event.data.level } : undefined;
    this.#addToRun(run, { agent, firstMs: atMs, escalated: false, start });
    if (event.name !== "run-started") this.units.push(unitUpdate(run, event));
    if (event.name === "worker-stepped") {
      this.deltas.push({ atMs, accounts: [ALL, seriesOf("agent", agent)], run, measures: { worker_steps: 1 } });
    }
  }

  #addToRun(id: string, update: Run): void {
    this.runs.set(id, mergedRun(this.runs.get(id), update));
  }
}
