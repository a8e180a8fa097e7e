import Big from "big.js";
import type { Ending } from "../../../schemas/state.js";
import type { Case } from "./case.js";
import { ALL, type Measures, type MetricDelta, seriesOf } from "./delta.js";
import type { Place } from "./verdict.js";

export const QUICK_APPROVAL_MS = 10_000;
export const CONFIDENCE_BINS = 10;

export const DECIDED_BY_A_PERSON: Ending[] = ["approved", "narrowed", "rejected", "evidence_requested", "answered"];

/** These endings say whether the agent was right. The others say nothing about it. */
export const FINDINGS: Partial<Record<Ending, "right" | "wrong">> = {
  approved: "right",
  narrowed: "wrong",
  rejected: "wrong",
};

/** Returns all that a case adds to the figures, given what is known of it so far. */
export function caseDeltas(state: Case | undefined): MetricDelta[] {
  if (!state) return [];
  const { judged, escalation, confirmation, unknown } = state;
  const deltas: MetricDelta[] = [];
  if (judged) {
    const routes = (state.routes ?? []).map((route) => seriesOf("route", route));
    const place = { ...judged.place, accounts: [...judged.place.accounts, ...routes] };
    const measures = escalation ? { ...escalation.measures, ...endingMeasures(state, place) } : spotMeasures(state);
    deltas.push({ ...place, measures }, ...calibrationDeltas(state, place));
    deltas.push(...reviewerDeltas(state, place.atMs));
  }
  if (confirmation) {
    deltas.push(agentDelta(confirmation, { confirmations: 1 }), ...reviewerDeltas(state, confirmation.atMs));
  }
  if (unknown) deltas.push(agentDelta(unknown, { outcomes_unknown: 1, outcomes_settled: state.settled ? 1 : 0 }));
  return deltas;
}

function agentDelta({ agent, atMs }: { agent: string; atMs: number }, measures: Measures): MetricDelta {
  return { atMs, accounts: [ALL, seriesOf("agent", agent)], measures };
}

function spotMeasures({ finding }: Case): Measures {
  return finding ? { spot_checks: 1, [`spot_${finding}`]: 1 } : { spot_checks: 1 };
}

/** Two significant digits and at most one decimal keep the distribution to 90 values for each power of ten. */
function roundedSeconds(ms: number): number {
  return ms < 1000 ? Math.round(ms / 100) / 10 : Number(ms.toPrecision(2)) / 1000;
}

function endingMeasures({ decision, judged }: Case, place: Place): Measures {
  if (!decision) return {};
  const { status } = decision;
  const waitedMs = Math.max(0, decision.atMs - place.atMs);
  const measures: Measures = { [status]: 1, waiting_ms: waitedMs };
  if (DECIDED_BY_A_PERSON.includes(status)) measures[`decided_in:${roundedSeconds(waitedMs)}`] = 1;
  if (status === "approved" && waitedMs <= QUICK_APPROVAL_MS) measures.quick = 1;

  const amount = judged?.amount;
  if (amount && status === "rejected") measures[`stopped:${amount.currency ?? ""}`] = amount.value;
  if (amount && status === "narrowed" && decision.amount && decision.amount.currency === amount.currency) {
    measures[`narrowed:${amount.currency ?? ""}`] = new Big(amount.value).minus(decision.amount.value).toFixed();
  }
  return measures;
}

function calibrationDeltas({ judged, decision, finding: mark }: Case, place: Place): MetricDelta[] {
  const finding = decision ? FINDINGS[decision.status] : mark;
  if (!judged?.confidence || !finding) return [];
  const stated = new Big(judged.confidence.stated).round(6);
  const bin = Math.min(CONFIDENCE_BINS - 1, Math.floor(stated.times(CONFIDENCE_BINS).toNumber()));
  const right = Number(finding === "right");
  const measures = {
    [`reviewed:${bin}`]: 1,
    [`right:${bin}`]: right,
    [`stated:${bin}`]: stated.toFixed(),
    [`squared_error:${bin}`]: stated.minus(right).pow(2).toFixed(),
  };
  return [{ ...place, accounts: [...place.accounts, judged.confidence.account], measures }];
}

function reviewerDeltas({ asked = [], votes = [] }: Case, atMs: number): MetricDelta[] {
  const askedAt = new Map(asked);
  const deltas = votes.map(({ reviewer, disposition, atMs: votedMs }): MetricDelta => {
    const approves = disposition === "approve";
    const quick = approves && votedMs - (askedAt.get(reviewer) ?? atMs) <= QUICK_APPROVAL_MS;
    const measures = { votes: 1, approvals: Number(approves), quick: Number(quick) };
    return { atMs, accounts: [seriesOf("reviewer", reviewer)], measures };
  });
  if (asked.length === 0) return deltas;
  return [...deltas, { atMs, accounts: asked.map(([name]) => seriesOf("reviewer", name)), measures: { asked: 1 } }];
}
