import { Counter, Histogram, type Registry } from "prom-client";
import { EscalatingCode } from "../../schemas/reasons.js";
import { Ending } from "../../schemas/state.js";
import { ALL, seriesOf } from "./counting/delta.js";
import type { SumsByKey } from "./counting/sums.js";
import { VERDICTS } from "./figures/figures.js";
import type { AddedSums } from "./rollups.js";

/** Every label's values are a fixed list, so that no agent can add a series. All start at 0, so a rate sees the first. */
export function analyticsMetrics(registry: Registry): (addedSums: AddedSums) => void {
  const registers = [registry];
  const counters: ((added: SumsByKey) => void)[] = [];
  const plain = (name: string, help: string, measure: string): void => {
    const counter = new Counter({ name, help, registers });
    counters.push((added) => counter.inc(added.of(ALL).count(measure)));
  };
  const labelled = (
    [name, label, help]: [string, string, string],
    values: readonly string[],
    read = (added: SumsByKey, value: string): number => added.of(ALL).count(value),
  ): void => {
    const counter = new Counter({ name, help, labelNames: [label], registers });
    for (const value of values) {
      counter.inc({ [label]: value }, 0);
      counters.push((added) => counter.inc({ [label]: value }, read(added, value)));
    }
  };

  labelled(["escbus_proposals_total", "verdict", "Proposals, by their verdict."], VERDICTS);
  labelled(["escbus_decisions_total", "status", "Escalated proposals that have ended."], Ending.options);
  labelled(
    ["escbus_triggers_total", "trigger", "Escalated proposals, once for each reason that asked for a person."],
    EscalatingCode.options,
    (added, trigger) => added.of(seriesOf("trigger", trigger)).count("escalated"),
  );
  labelled(
    ["escbus_spot_checks_total", "finding", "Permits that a reviewer has marked."],
    ["right", "wrong"],
    (added, finding) => added.of(ALL).count(`spot_${finding}`),
  );
  labelled(
    ["escbus_watched_total", "verdict", "Watched calls, by what enforcing would have given."],
    VERDICTS,
    (added, verdict) => added.of(ALL).count(`watched_${verdict}`),
  );
  plain("escbus_covered_total", "Permits that a standing approval covered.", "covered");
  plain("escbus_worker_steps_total", "Units that moved to the next worker. No person is involved.", "worker_steps");
  plain("escbus_cloud_requests_total", "Proposals to use a cloud model.", "cloud_requests");
  const decisionSeconds = new Histogram({
    name: "escbus_decision_seconds",
    help: "From the verdict to a person's decision.",
    buckets: [5, 10, 30, 60, 120, 300, 900, 1800, 3600, 14_400, 86_400],
    registers,
  });

  return (addedSums) => {
    for (const added of addedSums.values() as Iterable<SumsByKey>) {
      for (const count of counters) count(added);
      const all = added.of(ALL);
      for (const seconds of all.members("decided_in")) {
        for (let left = all.count(`decided_in:${seconds}`); left > 0; left--) decisionSeconds.observe(Number(seconds));
      }
    }
  };
}
