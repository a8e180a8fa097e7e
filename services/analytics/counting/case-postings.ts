import Big from "big.js";
import type { Ending } from "../../../schemas/state.js";
import type { Case } from "./case.js";
import { ALL, account, type Measures, type Posting } from "./posting.js";
import type { Place } from "./verdict.js";

export const QUICK_APPROVAL_MS = 10_000;
export const CONFIDENCE_BINS = 10;

export const DECIDED_BY_A_PERSON: Ending[] = ["approved", "narrowed", "rejected", "evidence_requested", "answered"];

/** Whether the agent was right, for the endings that say. */
export const FINDINGS: Partial<Record<Ending, "right" | "wrong">> = {
  approved: "right",
  narrowed: "wrong",
  rejected: "wrong",
};

/** All that a case adds to the figures, from what is known of it so far. */
export function casePostings(state: Case | undefined): Posting[] {
  if (!state) return [];
  const { judged, escalation, confirmation, unknown } = state;
  const postings: Posting[] = [];
  if (judged) {
    const routes = (state.routes ?? []).map((route) => account("route", route));
    const place = { ...judged.place, accounts: [...judged.place.accounts, ...routes] };
    const measures = escalation ? { ...escalation.measures, ...endingMeasures(state, place) } : spotMeasures(state);
    postings.push({ ...place, measures }, ...calibrationPostings(state, place));
    postings.push(...reviewerPostings(state, place.atMs));
  }
  if (confirmation) {
    postings.push(agentPosting(confirmation, { confirmations: 1 }), ...reviewerPostings(state, confirmation.atMs));
  }
  if (unknown) postings.push(agentPosting(unknown, { outcomes_unknown: 1, outcomes_settled: state.settled ? 1 : 0 }));
  return postings;
}

function agentPosting({ agent, atMs }: { agent: string; atMs: number }, measures: Measures): Posting {
  return { atMs, accounts: [ALL, account("agent", agent)], measures };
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

function calibrationPostings({ judged, decision, finding: mark }: Case, place: Place): Posting[] {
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

function reviewerPostings({ asked = [], votes = [] }: Case, atMs: number): Posting[] {
  const askedAt = new Map(asked);
  const postings = votes.map(({ reviewer, disposition, atMs: votedMs }): Posting => {
    const approves = disposition === "approve";
    const quick = approves && votedMs - (askedAt.get(reviewer) ?? atMs) <= QUICK_APPROVAL_MS;
    const measures = { votes: 1, approvals: Number(approves), quick: Number(quick) };
    return { atMs, accounts: [account("reviewer", reviewer)], measures };
  });
  if (asked.length === 0) return postings;
  return [...postings, { atMs, accounts: asked.map(([name]) => account("reviewer", name)), measures: { asked: 1 } }];
}
