import type { BusEvent } from "../../../schemas/events/envelope.js";
import { derivedId } from "../../../schemas/ids.js";
import { ALL, account, type Posting } from "./posting.js";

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

/** The same in either order. A run that is started twice has the level of the earlier start. */
export function mergedRun(known: Run | undefined, news: Run): Run {
  if (!known) return news;
  const [start] = [known.start, news.start]
    .filter((each) => each !== undefined)
    .sort((a, b) => a.atMs - b.atMs || (a.level < b.level ? -1 : 1));
  const firstMs = Math.min(known.firstMs, news.firstMs);
  return { agent: known.agent, firstMs, escalated: known.escalated || news.escalated, start };
}

export function runPostings(id: string, run: Run | undefined): Posting[] {
  if (!run) return [];
  const measures = { runs: 1, runs_escalated: Number(run.escalated) };
  return [{ atMs: run.firstMs, accounts: [ALL, account("agent", run.agent)], run: id, measures }];
}

export function unitNews(run: string, event: BusEvent<"worker-stepped" | "unit-finished">): Unit {
  const atMs = Date.parse(event.time);
  const news = { run, unit: event.data.unit, firstMs: atMs, lastMs: atMs };
  if (event.name === "worker-stepped") return { ...news, steps: 1 };
  return {
    ...news,
    steps: 0,
    finish: [new Date(atMs).toISOString(), event.data.worker, event.data.routing_tier].join("\t"),
  };
}
