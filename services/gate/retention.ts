import type { ServiceContext } from "../../platform/bus/service.js";
import { RETENTION_BATCH, retentionCutoff } from "../../platform/db/retention.js";
import type { Config } from "../../schemas/config.js";
import { durationMs } from "../../schemas/primitives.js";
import { CHECKS } from "./checks.js";
import { removeOldBodies } from "./proposals/store.js";

/** However short `retention` is, an agent can fetch a grant while it is good, and history outlasts `repeat_window`. */
function stillNeededSince({ settings, routes }: Config, now: Date): number {
  const ttls = [settings, ...routes].map(({ grant_ttl }) => (grant_ttl ? durationMs(grant_ttl) : 0));
  return Math.max(0, now.getTime() - Math.max(...ttls) - durationMs(settings.repeat_window));
}

/** Runs one round of retention, and returns true if there is more to remove. */
export function retain({ commit, policy, clock }: ServiceContext): Promise<boolean> {
  const now = clock.now();
  const { config } = policy();
  const { retention } = config.settings;
  const cutoff = new Date(Math.min(retentionCutoff(retention, now).getTime(), stillNeededSince(config, now)));
  return commit(async (tx) => {
    const removed = await Promise.all([
      removeOldBodies(tx, cutoff),
      ...CHECKS.map((check) => check.removeOld?.(tx, cutoff, now)),
    ]);
    return removed.includes(RETENTION_BATCH);
  });
}
