import type { Policy } from "../../../policy/compile.js";
import { limitCurrency } from "../../../policy/coverage.js";
import type { Evaluation } from "../../../policy/evaluate.js";
import type { Limit, Settings } from "../../../schemas/config.js";
import { derivedId } from "../../../schemas/ids.js";
import { durationMs } from "../../../schemas/primitives.js";
import type { Reason } from "../../../schemas/reasons.js";
import type { Operation } from "../../../schemas/verdict.js";
import type { Window, Windows } from "./windows.js";

const HOUR_MS = durationMs("1h");
/** A pending escalation never slides out: its ending releases it. */
const EVER_MS = durationMs("36500d");

/** One limit of the matched clause, and the windows in which this proposal counts: one for each counterparty, say. */
export interface Allowance {
  limit: Limit;
  windows: Window[];
  /** False if the amount may be in another currency than the limit, so that adding them would mean nothing. */
  comparable: boolean;
}

function subjects({ by = "agent" }: Limit, agent: string, operation: Operation | null): string[] {
  if (by === "agent") return [agent];
  if (by === "mandate") return [""];
  // Spelling a name in other capitals must not open a fresh allowance.
  return [...new Set([operation?.[by] ?? []].flat().map((subject) => subject.toLowerCase()))];
}

export function allowancesOf(policy: Policy, agent: string, { clause, tool, verdict }: Evaluation): Allowance[] {
  if (!clause?.limit || verdict.outcome === "deny") return [];
  const isPlainNumber = tool !== undefined && tool.currency === undefined;
  const counted = limitCurrency(policy, clause);
  const comparable = isPlainNumber || (counted !== undefined && verdict.operation?.amount?.currency === counted);
  return [clause.limit].flat().map((limit) => ({
    limit,
    comparable,
    // The key leaves out the bounds and the period, so that editing them forgets nothing.
    windows: subjects(limit, agent, verdict.operation).map((subject) => ({
      key: derivedId("limit", verdict.mandate?.id ?? "", clause.id, limit.by ?? "agent", subject),
      perMs: durationMs(limit.per),
    })),
  }));
}

function breach(
  { limit, comparable, windows: wanted }: Allowance,
  amount: string | undefined,
  windows: Windows,
): string | undefined {
  const scope = `in ${limit.per} for each ${limit.by ?? "agent"}`;
  if (wanted.length === 0) return `The clause has a limit for each ${limit.by}, and this action names none.`;
  for (const used of wanted.map((window) => windows.used(window))) {
    if (limit.count !== undefined && used.count >= limit.count) {
      return `The clause allows ${limit.count} of these ${scope}, and this would be number ${used.count + 1}.`;
    }
    if (limit.amount === undefined) continue;
    if (amount === undefined)
      return `The clause allows a total of ${limit.amount} ${scope}, and this amount is unknown.`;
    if (!comparable) {
      return `The clause allows a total of ${limit.amount} ${scope}, and this amount may be in another currency. An operator can name one in the clause's "max_amount".`;
    }
    const total = used.amount.plus(amount);
    if (total.gt(limit.amount)) {
      return `The clause allows a total of ${limit.amount} ${scope}, and this would make it ${total.toFixed()}.`;
    }
  }
  return undefined;
}

export function overLimit(allowances: readonly Allowance[], operation: Operation | null, windows: Windows): Reason[] {
  return allowances.flatMap((allowance): Reason[] => {
    const message = breach(allowance, operation?.amount?.value, windows);
    return message ? [{ code: "over_limit", message, need: "permission" }] : [];
  });
}

export function reserveAllowances(
  allowances: readonly Allowance[],
  operation: Operation | null,
  windows: Windows,
  escalationId: string | undefined,
): void {
  const keys = new Set(allowances.flatMap((allowance) => allowance.windows.map(({ key }) => key)));
  const release = escalationId ? { escalationId, anyEnding: false } : undefined;
  for (const key of keys) windows.reserve(key, operation?.amount?.value ?? "0", release);
}

export function floodWindows(agent: string): [pending: Window, hourly: Window] {
  return [
    { key: derivedId("pending", agent), perMs: EVER_MS },
    { key: derivedId("hourly", agent), perMs: HOUR_MS },
  ];
}

/** Counts one more escalation for the agent, or gives the reason why it may have no more. */
export function admitEscalation(
  agent: string,
  escalationId: string,
  { max_pending, max_escalations_per_hour }: Settings,
  windows: Windows,
): Reason | undefined {
  const [pending, hourly] = floodWindows(agent);
  if (windows.used(pending).count >= max_pending) {
    const message = `This agent already has ${max_pending} proposals waiting for a person. Wait for some, or withdraw them.`;
    return { code: "too_many_pending", message };
  }
  if (windows.used(hourly).count >= max_escalations_per_hour) {
    const message = `This agent has asked people ${max_escalations_per_hour} times in the last hour. Try again later.`;
    return { code: "too_many_escalations", message };
  }
  windows.reserve(pending.key, "0", { escalationId, anyEnding: true });
  windows.reserve(hourly.key, "0");
  return undefined;
}
