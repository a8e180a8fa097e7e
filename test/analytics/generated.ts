import fc from "fast-check";
import { call, eventsOf, pay, runEvent } from "./history.js";

export const START_MS = Date.parse("2026-03-02T00:00:00Z");
const SPAN_MS = 40 * 86_400_000;

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const agent = fc.constantFrom("ann", "bob", "constructor");
const run = fc.constantFrom("r1", "r2", "r3", "r4");

/** Many moments share a minute, an hour or a day, so that bounds cut through every grain. */
export const moment = fc
  .tuple(fc.constantFrom(2000, 120_000, 7_200_000, SPAN_MS), fc.noBias(fc.nat(1e6)))
  .map(([spanMs, share]) => START_MS + Math.floor((spanMs * share) / 1e6));

export const story = fc
  .record({
    at: moment,
    agent,
    tool: fc.constantFrom("look", "ask_cloud", "wipe", "pay", "pay", "pay"),
    cents: fc.integer({ min: 100, max: 99_999 }),
    currency: fc.constantFrom("EUR", "USD"),
    run: fc.option(run, { nil: undefined }),
    model: maybe("small", "large"),
    confidence: maybe(0.25, 0.5, 1),
    ending: maybe("approved", "narrowed", "rejected", "evidence_requested", "expired", "withdrawn"),
    afterMs: fc.integer({ min: 1, max: 99 }).map((seconds) => seconds * 1000),
    by: fc.constantFrom("dana", "lee"),
    route: fc.constantFrom("finance", "large"),
    spot: maybe("right", "wrong", "unmarked"),
    outcome: maybe("succeeded", "unknown", "settled"),
  })
  .map((drawn) => {
    const permitted = drawn.tool === "look" || drawn.tool === "ask_cloud";
    const ending = drawn.tool === "pay" ? drawn.ending : undefined;
    return {
      ...drawn,
      ...{ permitted, ending, spot: permitted && drawn.spot, outcome: permitted && drawn.outcome },
      narrowedTo: ending === "narrowed" ? "0.5" : undefined,
      action: drawn.tool === "pay" ? pay(drawn.cents / 100, "acme", drawn.currency) : call(drawn.tool),
      says: { run: drawn.run, model: drawn.model && { name: drawn.model }, confidence: drawn.confidence },
    };
  });

export const workerStep = fc
  .record({ agent, run, at: moment, unit: fc.constantFrom("u1", "u2") })
  .map(({ agent, at, ...data }) => runEvent("worker-stepped", agent, at, { ...data, from: "a", to: "b", reason: "" }));

const runStart = fc
  .record({ agent, run, at: moment, level: fc.constantFrom("L1", "L2", "L3") })
  .map(({ agent, at, ...data }) => runEvent("run-started", agent, at, data));

export function generatedHistory(seed, size) {
  const stories = fc.sample(story, { seed, numRuns: size });
  const steps = fc.sample(workerStep, { seed, numRuns: 30 });
  const starts = fc.sample(runStart, { seed, numRuns: 12 });
  return { stories, steps, starts, events: [...stories.flatMap(eventsOf), ...steps, ...starts] };
}

export function shuffled(items, seed) {
  return fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];
}
