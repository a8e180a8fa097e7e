import type { Settings } from "../../../schemas/config.js";
import { derivedId, escalationIdOf } from "../../../schemas/ids.js";
import { durationMs } from "../../../schemas/primitives.js";
import type { Reason } from "../../../schemas/reasons.js";
import { type Check, deny, type LoadedCheck } from "../check.js";
import { loadWindows, saveWindows } from "./store.js";
import type { Window, Windows } from "./windows.js";

const HOUR_MS = durationMs("1h");
/** A pending escalation never slides out of its window. Its ending releases it. */
const FOREVER_MS = durationMs("36500d");

function windowsOf(agent: string): [pending: Window, hourly: Window] {
  return [
    { key: derivedId("pending", agent), perMs: FOREVER_MS },
    { key: derivedId("hourly", agent), perMs: HOUR_MS },
  ];
}

function tooMany(
  agent: string,
  { max_pending, max_escalations_per_hour }: Settings,
  windows: Windows,
): Reason | undefined {
  const [pending, hourly] = windowsOf(agent);
  if (windows.used(pending).count >= max_pending) {
    const message = `This agent already has ${max_pending} proposals waiting for a person. Wait for some, or withdraw them.`;
    return { code: "too_many_pending", message };
  }
  if (windows.used(hourly).count >= max_escalations_per_hour) {
    const message = `This agent has asked people ${max_escalations_per_hour} times in the last hour. Try again later.`;
    return { code: "too_many_escalations", message };
  }
  return undefined;
}

/** Protects reviewers from an agent that asks too often. The `limits` check releases and removes its reservations. */
export const flood: Check = {
  onlyEscalations: true,

  async load(tx, { policy, now, candidates }): Promise<LoadedCheck> {
    const wanted = candidates.flatMap(({ agent }) => windowsOf(agent));
    const windows = await loadWindows(tx, wanted, now);
    return {
      decide({ agent }, ruling) {
        const reason = tooMany(agent, policy.config.settings, windows);
        return reason ? deny(ruling, reason) : ruling;
      },
      record({ agent, id }, { verdict }): void {
        if (verdict.outcome !== "escalate") return;
        const [pending, hourly] = windowsOf(agent);
        windows.reserve({ key: pending.key, amount: "0", escalationId: escalationIdOf(agent, id), anyEnding: true });
        windows.reserve({ key: hourly.key, amount: "0", anyEnding: false });
      },
      save: () => saveWindows(tx, windows),
    };
  },
};
