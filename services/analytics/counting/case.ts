import type { BusEvent } from "../../../schemas/events/envelope.js";
import { derivedId } from "../../../schemas/ids.js";
import type { JsonObject } from "../../../schemas/primitives.js";
import type { Action } from "../../../schemas/proposal.js";
import type { Ending } from "../../../schemas/state.js";
import type { Operation } from "../../../schemas/verdict.js";
import type { Disposition } from "../../../schemas/vote.js";
import { type Measures, type Series, seriesOf } from "./delta.js";
import { type Place, placeOf, toolOf, type VerdictEvent, verdictMeasures } from "./verdict.js";

const MAX_REPLAY_CHARACTERS = 16_384;

/** A clause that permitted the call would remove these reasons. */
const MANDATE_REASONS: readonly string[] = ["clause_matched", "no_clause_matched", "irreversible"];

/** This is enough to evaluate a call again under a draft clause. */
export interface Replay {
  agent: string;
  action: Action;
  facts?: { key: string; values: JsonObject };
  onlyTheMandateAsked: boolean;
}

/**
 * A case gathers the events of a proposal that is more than a plain permit or deny, which arrive in any order.
 * It is stored as JSON, so its field names must not change.
 */
export interface Case {
  lastMs: number;
  judged?: {
    place: Place;
    tool?: string;
    amount?: Operation["amount"];
    confidence?: { stated: number; account: Series };
  };
  escalation?: { measures: Measures; replay?: Replay };
  /** This is set if the case is the gate's own question about an unknown outcome, which is not a proposal. */
  confirmation?: { agent: string; atMs: number };
  routes?: string[];
  asked?: [reviewer: string, atMs: number][];
  votes?: { reviewer: string; disposition: Disposition; atMs: number }[];
  decision?: { status: Ending; atMs: number; amount?: Operation["amount"] };
  spotChecked?: true;
  finding?: "right" | "wrong";
  unknown?: { agent: string; atMs: number };
  settled?: true;
}

export type CaseEvent =
  | VerdictEvent
  | BusEvent<"escalation-routed" | "vote-recorded" | "decision-recorded" | "spot-check-marked" | "outcome-reported">;

export function caseIdOf({ data }: CaseEvent): string {
  const about = "escalation" in data ? data.escalation : data;
  return derivedId("case", about.agent, "proposal" in about ? about.proposal.id : about.proposal_id);
}

export function withEvent(known: Case | undefined, event: CaseEvent): Case {
  return { ...known, ...changesOf(event, known), lastMs: Math.max(known?.lastMs ?? 0, Date.parse(event.time)) };
}

function changesOf(event: CaseEvent, known: Case | undefined): Partial<Case> {
  switch (event.name) {
    case "action-evaluated":
      return { judged: judgedOf(event), escalation: { measures: verdictMeasures(event), replay: replayOf(event) } };
    case "spot-check-requested":
      return { judged: judgedOf(event), spotChecked: true };
    case "spot-check-marked":
      return { finding: event.data.finding };
    case "escalation-routed":
      return routingOf(event, known);
    case "vote-recorded": {
      const { reviewer, disposition, at } = event.data;
      return { votes: [...(known?.votes ?? []), { reviewer, disposition, atMs: Date.parse(at) }] };
    }
    case "decision-recorded": {
      const { status, decision, operation } = event.data;
      return { decision: { status, atMs: Date.parse(decision.at), amount: operation?.amount } };
    }
    case "outcome-reported": {
      if (event.data.result !== "unknown") return { settled: true };
      const atMs = Math.min(known?.unknown?.atMs ?? Number.POSITIVE_INFINITY, Date.parse(event.time));
      return { unknown: { agent: event.data.agent, atMs } };
    }
  }
}

function judgedOf(event: VerdictEvent): Case["judged"] {
  const { confidence: stated, model } = event.data.proposal;
  const tool = toolOf(event);
  const record = seriesOf("calibration", model?.name, model?.prompt_version, tool);
  const confidence = stated === undefined ? undefined : { stated, account: record };
  return { place: placeOf(event), tool, amount: event.data.verdict.operation?.amount, confidence };
}

function replayOf({ data: { agent, proposal, verdict, facts } }: VerdictEvent): Replay | undefined {
  if (!proposal.action) return undefined;
  const replay = {
    agent,
    action: proposal.action,
    facts: facts && { key: facts.key, values: facts.values },
    onlyTheMandateAsked: verdict.reasons.every(({ code, need }) => !need || MANDATE_REASONS.includes(code)),
  };
  return JSON.stringify(replay).length <= MAX_REPLAY_CHARACTERS ? replay : undefined;
}

function routingOf({ data, time }: BusEvent<"escalation-routed">, known: Case | undefined): Partial<Case> {
  const { agent, confirms, raised_at } = data.escalation;
  const asked = new Map(known?.asked);
  const atMs = Date.parse(time);
  for (const reviewer of data.reviews.flatMap(({ reviewers }) => reviewers)) {
    asked.set(reviewer, Math.min(asked.get(reviewer) ?? atMs, atMs));
  }
  return {
    asked: [...asked],
    routes: [...new Set([...(known?.routes ?? []), ...data.reviews.map(({ route }) => route)])],
    confirmation: confirms && { agent, atMs: Date.parse(raised_at) },
  };
}

/** Nothing more is expected of it, so retention may take it. */
export function isClosed(state: Case): boolean {
  const asked = state.escalation !== undefined || state.confirmation !== undefined;
  return (
    asked === (state.decision !== undefined) &&
    (state.spotChecked === true) === (state.finding !== undefined) &&
    (state.settled === true) === (state.unknown !== undefined)
  );
}
