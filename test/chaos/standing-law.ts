import { groupBy } from "./group-by.js";
import type { Trace } from "./history.js";
import { GIFTS_AN_APPROVAL } from "./mandate.js";

/** The services follow the database's clock to within a round trip, which a fault can lengthen. */
const CLOCK_ALLOWANCE_MS = 1000;

interface Approval {
  given: Trace;
  from: number;
  until: number;
}

/** The mandate permits no gift, so only a standing approval can. */
export function coveredCalls(traces: readonly Trace[]): Trace[] {
  return traces.filter(
    ({ proposal, observations }) => proposal.action.tool === "give" && observations[0]?.outcome === "permit",
  );
}

function approvalOf(given: Trace): Approval[] {
  const length = given.votes.find(({ standing }) => standing)?.standing?.for;
  const decidedAt = given.observations.find(({ status }) => status === "approved")?.decidedAt;
  if (!length || !decidedAt) return [];
  const from = Date.parse(decidedAt);
  return [{ given, from, until: from + Number.parseInt(length, 10) * 1000 }];
}

function takesIn({ given }: Approval, call: Trace): boolean {
  const [approved, asked] = [given.proposal.action.arguments, call.proposal.action.arguments];
  return approved.to === asked.to && Number(asked.amount) <= Number(approved.amount);
}

function* timeFaults({ given, from, until }: Approval, call: Trace): Iterable<string> {
  const { revokedAt = Number.POSITIVE_INFINITY } = given;
  if ((call.observations[0]?.at ?? 0) < from - CLOCK_ALLOWANCE_MS) yield "was covered before its approval";
  if (call.sentAt >= until + CLOCK_ALLOWANCE_MS) yield "was covered after its approval's time";
  if (call.sentAt >= revokedAt) yield "was covered after a revocation";
  if (call.redemptions.some(({ answer, sentAt }) => answer === "ok" && sentAt >= revokedAt))
    yield "was redeemed after a revocation";
}

/** The load gives each agent at most one standing approval, for a number of seconds. */
export function* standingFaults(traces: readonly Trace[]): Iterable<string> {
  const approvals = new Map(traces.flatMap(approvalOf).map((approval) => [approval.given.agent, approval]));
  for (const [agent, calls] of groupBy(coveredCalls(traces), ({ agent }) => agent)) {
    const approval = approvals.get(agent);
    for (const call of calls) {
      const faults =
        approval && takesIn(approval, call)
          ? timeFaults(approval, call)
          : ["was permitted, and no standing approval takes it in"];
      for (const fault of faults) yield `${agent} ${call.proposal.id} ${fault}`;
    }
    if (approval && calls.length > GIFTS_AN_APPROVAL)
      yield `${agent} ${approval.given.proposal.id} covered ${calls.length} calls`;
  }
}
