import type { ServiceContext } from "../../../platform/bus/service.js";
import type { Tick } from "../../../platform/db/poller.js";
import { spotCheckReviewers } from "../../../policy/spot-checks.js";
import { openSpotChecksAfter, saveReviewers } from "./store.js";

const CHECKS_A_TICK = 200;

/**
 * Keeps the reviewers of open spot checks in line with the configuration. It visits each check once for each version of
 * the configuration, new arrivals included, since the router may have routed those under the version before.
 */
export function reassignSpotChecks({ db, policy }: Pick<ServiceContext, "db" | "policy">): Tick {
  let done = { version: "", seq: 0 };
  return async () => {
    const current = policy();
    if (done.version !== current.version) done = { version: current.version, seq: 0 };
    const open = await openSpotChecksAfter(db, done.seq, CHECKS_A_TICK);
    for (const { seq, check } of open) {
      const reviewers = spotCheckReviewers(current, check);
      if (reviewers.join() !== check.reviewers.join()) await saveReviewers(db, check.id, reviewers);
      done.seq = seq;
    }
    return open.length === CHECKS_A_TICK;
  };
}
