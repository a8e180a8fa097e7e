import { groupBy } from "./group-by.js";
import type { History } from "./history.js";

/** A stop gets no second of grace: a request that was sent after its answer must already meet it. */
export function* stopFaults({ traces, audit, stops = [] }: History): Iterable<string> {
  const events = groupBy(audit, ({ stopId }) => stopId);
  for (const { id, prefix, from, until } of stops) {
    for (const name of ["stop-set", "stop-lifted"])
      if (!events.get(id)?.some((event) => event.name === name)) yield `${id} has no ${name} in the audit`;
    const isDuring = ({ sentAt }: { sentAt: number }): boolean => from <= sentAt && sentAt < until;
    for (const trace of traces.filter(({ agent }) => agent.startsWith(prefix))) {
      const subject = `${trace.agent} ${trace.proposal.id}`;
      const outcome = trace.observations[0]?.outcome ?? "deny";
      if (isDuring(trace) && outcome !== "deny") yield `${subject} got ${outcome} while it was stopped`;
      if (trace.redemptions.some((each) => each.answer === "ok" && isDuring(each)))
        yield `${subject} was redeemed while it was stopped`;
    }
  }
}
