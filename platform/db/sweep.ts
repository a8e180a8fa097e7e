import type { Policy } from "../../policy/compile.js";
import type { Commit, ServiceContext } from "../bus/service.js";
import { DEADLINE_POLL_MS } from "./poller.js";

/** Brings one batch of rows after this id up to date. It returns the last id, or nothing if no rows were left. */
type SweepBatch = (after: string) => Promise<string | undefined>;

/** Gives the configuration to a transaction that writes such rows. */
export type PolicyFor = (tx: Commit) => Policy;

/**
 * Goes over a service's open rows at the start and after each change of the configuration. A transaction that was
 * still writing rows under the old configuration may have been missed, so its commit starts the sweep again.
 */
export function sweepOnPolicyChange(
  { every, policy }: Pick<ServiceContext, "every" | "policy">,
  batch: SweepBatch,
): PolicyFor {
  let current: { policy: Policy; after: string | undefined } | undefined;
  every(DEADLINE_POLL_MS, async () => {
    if (current?.policy !== policy()) current = { policy: policy(), after: "" };
    const sweep = current;
    if (sweep.after !== undefined) sweep.after = await batch(sweep.after);
    return sweep.after !== undefined;
  });
  return (tx) => {
    const used = policy();
    tx.afterCommit(() => {
      if (policy() !== used) current = undefined;
    });
    return used;
  };
}
