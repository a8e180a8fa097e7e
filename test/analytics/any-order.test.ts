import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Grouping } from "../../schemas/routes/analytics.js";
import { ingest } from "../../services/analytics/ingest.js";
import { startBus } from "../support/bus.js";
import { available } from "../support/servers/index.js";
import { deliver, read, sharedBus, startAnalytics } from "./delivery.js";
import { generatedHistory, moment, shuffled, workerStep } from "./generated.js";
import { CONFIG } from "./history.js";

const { stories, steps, starts, events } = generatedHistory(7, 300);
const iso = (ms) => new Date(ms).toISOString();
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** The figures of some stories, worked out with none of the service's code. */
function expected(some) {
  const count = (test) => some.filter(test).length;
  const asked = some.filter(({ tool }) => tool === "pay");
  const ended = (ending) => count((each) => each.ending === ending);
  const decided = asked.filter(({ ending }) => ending && ending !== "expired" && ending !== "withdrawn");
  const seconds = decided.map(({ afterMs }) => afterMs / 1000).sort((a, b) => a - b);
  const rank = (percent) => seconds[Math.ceil((seconds.length * percent) / 100) - 1] ?? null;
  const amounts = [...new Set(asked.map(({ currency }) => currency))].sort().map((currency) => {
    const total = (of) => String(sum(asked, (each) => (each.currency === currency ? of(each) : 0)) / 100);
    return {
      currency,
      escalated: total(({ cents }) => cents),
      stopped: total(({ ending, cents }) => (ending === "rejected" ? cents : 0)),
      narrowed: total(({ ending, cents }) => (ending === "narrowed" ? cents - 50 : 0)),
    };
  });
  return {
    ...{ proposals: some.length, permitted: count(({ permitted }) => permitted), escalated: asked.length },
    ...{ denied: count(({ tool }) => tool === "wipe"), cloud_requests: count(({ tool }) => tool === "ask_cloud") },
    ...{ approved: ended("approved"), narrowed: ended("narrowed"), rejected: ended("rejected") },
    ...{ expired: ended("expired"), withdrawn: ended("withdrawn"), evidence_requested: ended("evidence_requested") },
    pending: asked.filter(({ ending }) => !ending).length,
    escalation_rate: some.length > 0 ? asked.length / some.length : null,
    decision_seconds: { median: rank(50), p95: rank(95) },
    waiting_seconds: sum(asked, ({ ending, afterMs }) => (ending ? afterMs / 1000 : 0)),
    amounts,
    spot_checks: { requested: count(({ spot }) => spot), wrong: count(({ spot }) => spot === "wrong") },
  };
}

function levelOf({ agent, run }) {
  const own = starts.filter(({ source, data }) => source === `agent:${agent}` && data.run === run);
  return (
    own
      .map(({ time, data }) => `${time} ${data.level}`)
      .sort()[0]
      ?.slice(-2) ?? null
  );
}

async function everything(bus) {
  const { timeline: _, ...overview } = await read(bus, "overview");
  return [overview, ...(await Promise.all(Grouping.options.map((by) => read(bus, "summary", { by }))))];
}

describe("a generated history, delivered twice and shuffled", () => {
  const bus = sharedBus({}, async () => {
    const twice = shuffled([...events, ...events], 1);
    for (let start = 0; start < twice.length; start += 400) await deliver(bus, twice.slice(start, start + 400));
  });

  it("gives exact totals", async () => {
    const runs = new Set([
      ...stories.filter(({ run }) => run).map(({ agent, run }) => `agent:${agent} ${run}`),
      ...[...steps, ...starts].map(({ source, data }) => `${source} ${data.run}`),
    ]);
    expect(await read(bus, "summary")).toMatchObject({
      ...expected(stories),
      ...{ runs: runs.size, worker_steps: steps.length },
      outcomes_unresolved: stories.filter(({ outcome }) => outcome === "unknown").length,
    });
  });

  it.each([
    ["agent", ({ agent }) => agent],
    ["tool", ({ tool }) => tool],
    ["model", ({ model }) => model ?? null],
    ["route", ({ tool, route }) => tool === "pay" && route],
    ["level", levelOf],
    ["day", ({ at }) => `${iso(at).slice(0, 10)}T00:00:00.000Z`],
  ])("gives exact figures by %s", async (by, keyOf) => {
    const { items } = await read(bus, "summary", { by });
    const keys = new Set(stories.map(keyOf).filter((key) => key !== false));
    expect(new Set(items.filter(({ proposals }) => proposals > 0).map(({ key }) => key))).toEqual(keys);
    for (const item of items) expect(item).toMatchObject(expected(stories.filter((each) => keyOf(each) === item.key)));
  });

  it("gives exact figures for any period, also under a level that came late", async () => {
    const exact = fc.asyncProperty(moment, moment, fc.boolean(), async (one, other, byLevel) => {
      const [from, to] = [Math.min(one, other), Math.max(one, other)];
      const within = stories.filter((each) => each.at >= from && each.at < to && (!byLevel || levelOf(each) === "L2"));
      const query = { since: iso(from), until: iso(to), ...(byLevel && { level: "L2" }) };
      expect(await read(bus, "summary", query)).toMatchObject(expected(within));
    });
    await fc.assert(exact, { seed: 3, numRuns: 60 });
  });

  it("gives each reviewer's load, and the exact Brier score", async () => {
    const { fleet, calibration } = await read(bus, "overview");
    const found = stories.flatMap(({ confidence, ending, spot }) => {
      const right = { approved: 1, right: 1, narrowed: 0, rejected: 0, wrong: 0 }[ending ?? spot];
      return confidence === undefined || right === undefined ? [] : [(confidence - right) ** 2];
    });
    expect(calibration).toMatchObject({ sample: found.length, brier: sum(found, Number) / found.length });
    const asked = stories.filter(({ tool, by }) => tool === "pay" && by === "lee");
    const approved = asked.filter(({ ending }) => ending === "approved");
    expect(fleet.reviewers.find(({ reviewer }) => reviewer === "lee")).toEqual({
      ...{ reviewer: "lee", asked: asked.length, approvals: approved.length },
      votes: asked.filter(({ ending }) => ending && ending !== "expired" && ending !== "withdrawn").length,
      // Lee is in the second tier, and is asked half way to the vote.
      quick: approved.filter(({ afterMs }) => afterMs <= 20_000).length,
    });
  });

  it("equals the same history delivered once and in order", async ({ onTestFinished }) => {
    const orderly = await startAnalytics();
    onTestFinished(() => orderly.stop());
    await deliver(orderly, events);
    expect(await everything(orderly)).toEqual(await everything(bus));
  });

  it.skipIf(!available("kafka") || !available("postgres"))(
    "equals it on Kafka, shared by two replicas",
    async (test) => {
      const first = await startAnalytics({ mode: "kafka" });
      test.onTestFinished(() => first.stop());
      const second = await startBus({ config: CONFIG, services: ["analytics"], mode: "given", env: first.env });
      test.onTestFinished(() => second.stop());
      await Promise.all([deliver(first, shuffled(events, 2)), deliver(second, shuffled(events, 3))]);
      expect(await everything(second)).toEqual(await everything(bus));
    },
  );

  it("law 7: no number of worker steps moves the human rate, or any of its parts", async () => {
    const humanFigures = ({ worker_steps: _steps, runs: _runs, ...figures }) => figures;
    const before = await read(bus, "summary");
    let added = 0;
    const unmoved = fc.asyncProperty(fc.array(workerStep, { maxLength: 200, size: "max" }), async (more) => {
      await bus.runtime.db.transaction((tx) => ingest(tx, more));
      added += more.length;
      const after = await read(bus, "summary");
      expect(humanFigures(after)).toEqual(humanFigures(before));
      expect(after.worker_steps).toBe(before.worker_steps + added);
    });
    await fc.assert(unmoved, { seed: 7, numRuns: 15 });
  });
});
