import type { ServiceContext } from "../../platform/bus/service.js";
import { RETENTION_BATCH, retentionCutoff } from "../../platform/db/retention.js";
import { escalationIdOf } from "../../schemas/ids.js";
import { removeStaleFacts } from "./evidence/store.js";
import { removeOldMarks } from "./history/store.js";
import { removeOldReservations } from "./limits/store.js";
import { removeOldBodies } from "./proposals/store.js";

/** One round of retention. True if there is more to remove. */
export function retain({ commit, policy, clock }: ServiceContext): Promise<boolean> {
  const now = clock.now();
  const { retention, repeat_window } = policy().config.settings;
  const cutoff = retentionCutoff(retention, now);
  return commit(async (tx) => {
    const [proposals, reservations, facts] = await Promise.all([
      removeOldBodies(tx, cutoff),
      removeOldReservations(tx, cutoff),
      removeStaleFacts(tx, now),
    ]);
    const ids = proposals.map(({ agent, id }) => escalationIdOf(agent, id));
    removeOldMarks(tx, ids, retentionCutoff(repeat_window, now));
    return Math.max(proposals.length, reservations, facts) === RETENTION_BATCH;
  });
}
