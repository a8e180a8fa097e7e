import { pay } from "../audit/record.js";
import { until } from "./history.js";

const payments = { id: "payments", effect: "escalate", match: { verb: ["pay"] } };
const standing = { max: "8h", count: 2, same: ["verb", "counterparty"] };

/** Adds a mandate that offers standing approvals, and one that only watches. */
export const withRollOut = (config) => ({
  ...config,
  mandates: [
    ...config.mandates,
    { mandate_id: "trusted", agents: ["trusted-*"], default: "deny", clauses: [{ ...payments, standing }] },
    { mandate_id: "watched", agents: ["watched-*"], default: "deny", mode: "watch", clauses: [payments] },
  ],
});

/** Leaves a standing approval with one of its two calls used, a watched call and a stop. Neither call is redeemed. */
export async function liveThroughRollOut(bus) {
  const agent = bus.as("agent:trusted-1");
  const first = await agent.propose(pay("dairy", 500));
  await bus.as("reviewer:dana").vote(first, "approve", { standing: { for: "8h" } });
  await agent.decided(first);
  const covered = await agent.propose(pay("dairy", 400));
  const watched = await bus.as("agent:watched-1").propose(pay("dairy", 300));
  await bus.as("operator:olga").post("/v1/stops", { agents: "trusted-2", reason: "It pays twice." });
  await until(async () => (await bus.events("stop-set")).length === 1);
  return { covered, watched };
}
