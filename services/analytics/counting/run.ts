import type { BusEvent } from "../../../schemas/events/envelope.js";
import { derivedId } from "../../../schemas/ids.js";
import { ALL, type MetricDelta, seriesOf } from "./delta.js";

export interface Run {
  agent: string;
  firstMs: number;
  escalated: boolean;
  start?: { atMs: number; level: string };
}

export interface Unit {
  run: string;
  unit: string;
  firstMs: number;
  lastMs: number;
  steps: number;
  finish?: string;
}

export type RunEvent = BusEvent<"run-started" | "worker-stepped" | "unit-finished">;

export function runIdOf(agent: string, run: string): string {
  return derivedId("run", agent, run);
}

export function agentOf({ source }: RunEvent): string {
  return source.slice("agent:".length);
}

/** The result is the same in either order. A run that is started twice has the level of the earlier start. */
export function mergedRun(known: Run | undefined, update: Run): Run {
  if (!known) return update;
  const [start] = [known.start, update.start]
    .filter((each) => each !== undefined)
    .sort((a, b) => a.atMs - b.atMs || (a.level < b.level ? -1 : 1));
  const firstMs = Math.min(known.firstMs, update.firstMs);
  return { agent: known.agent, firstMs, escalated: known.escalated || update.escalated, start };
}

export function runDeltas(id: string, run: Run | undefined): MetricDelta[] {
  if (!run) return [];
  const measures = { runs: 1, runs_escalated: Number(run.escalated) };
  return [{ atMs: run.firstMs, accounts: [ALL, seriesOf("agent", run.agent)], run: id, measures }];
}

export function unitUpdate(run: string, event: BusEvent<"worker-stepped" | "unit-finished">): Unit {
  const atMs = Date.parse(event.time);
  const update = { run, unit: event.data.unit, firstMs: atMs, lastMs: atMs };
  if (event.name === "worker-stepped") return { ...update, steps: 1 };
  return {
    ...update,
    steps: 0,
    finish: [new Date(atMs).toISOString(), event.data.worker, event.data.routing_tier].join("\t"),
  };
}
