import type { BusEvent } from "../../../schemas/events/envelope.js";
import { DISCRETIONARY } from "../../../schemas/reasons.js";
import { type Account, ALL, account, type Measures, type Posting } from "./posting.js";
import { runIdOf } from "./run.js";

export type Judged = BusEvent<"action-evaluated" | "spot-check-requested">;

/** When and where a proposal counts. Whatever becomes of it later counts in the same place. */
export type Place = Omit<Posting, "measures">;

export function toolOf({ data: { proposal } }: Judged): string | undefined {
  return proposal.action && ("tool" in proposal.action ? proposal.action.tool : proposal.action.verb);
}

export function placeOf(event: Judged): Place {
  const { agent, proposal, verdict } = event.data;
  const accounts: Account[] = [
    ALL,
    account("agent", agent),
    account("tool", toolOf(event)),
    account("clause", verdict.clause),
    account("model", proposal.model?.name),
  ];
  if (verdict.outcome === "escalate") {
    const triggers = new Set(verdict.reasons.filter(({ need }) => need).map(({ code }) => account("trigger", code)));
    accounts.push(...triggers, account("mandate_clause", verdict.mandate?.id, verdict.clause));
  }
  return { atMs: Date.parse(event.time), accounts, run: proposal.run ? runIdOf(agent, proposal.run) : "" };
}

const COUNTED_AS = { permit: "permitted", deny: "denied", escalate: "escalated" } as const;

export function verdictMeasures({ data: { verdict, claims } }: BusEvent<"action-evaluated">): Measures {
  const { outcome, operation, reasons } = verdict;
  const measures: Measures = { [COUNTED_AS[outcome]]: 1 };
  if (operation?.kind === "cloud_model") measures.cloud_requests = 1;
  if (claims?.length) {
    measures.claims = claims.length;
    measures.claims_corrected = claims.filter(({ status, claimed_status }) => status !== claimed_status).length;
  }
  for (const { code } of reasons) {
    if (code === "duplicate" || code === "recently_rejected") measures.repeats_denied = 1;
    if (code === "follows_escalation" && outcome === "escalate") measures.repeats_escalated = 1;
  }
  if (outcome === "escalate" && operation?.amount) {
    measures[`escalated:${operation.amount.currency ?? ""}`] = operation.amount.value;
  }
  return measures;
}

/** A signal that the agent resolved asked for nobody, so it counts under its own trigger and under no other. */
export function resolvedSignalPostings({ data: { verdict } }: Judged, place: Place): Posting[] {
  return verdict.reasons
    .filter(({ code, need }) => !need && DISCRETIONARY.has(code))
    .map(({ code }) => ({
      ...place,
      accounts: [...place.accounts.filter((each) => !each.startsWith(account("trigger"))), account("trigger", code)],
      measures: { signals_resolved: 1 },
    }));
}
