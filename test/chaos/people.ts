import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Action, digestOf } from "./history.js";
import { reviewsOf } from "./mandate.js";
import type { Random } from "./random.js";
import type { TracedProposal } from "./traced-proposal.js";

const DISPOSITIONS = ["approve", "approve", "approve", "approve", "narrow", "narrow", "reject", "request_evidence"];

function withAmount(action: Action, amount: number): Action {
  return { ...action, arguments: { ...action.arguments, amount } };
}

/** Everyone who may decide votes at once, and sometimes the agent withdraws too. If that settles nothing, they agree. */
export async function review(traced: TracedProposal, random: Random): Promise<void> {
  const { agent, proposal } = traced.trace;
  const { action } = proposal;
  const { amount } = action.arguments;
  const mandate = traced.state.verdict.mandate?.id ?? "";
  const reviewers = reviewsOf(agent, proposal, mandate).flatMap(({ people }) => people);
  const digest = digestOf(agent, action);
  const votes = random.shuffled(reviewers).map((reviewer, index) => {
    const disposition = random.pick(DISPOSITIONS);
    if (disposition !== "narrow") return traced.vote({ reviewer, disposition, digest });
    if (!amount) return traced.vote({ reviewer, disposition: "approve", digest });
    return traced.vote({ reviewer, disposition, digest, action: withAmount(action, amount - 1 - index) });
  });
  const [answers] = await Promise.all([Promise.all(votes), random.percent(5) && traced.withdraw()]);
  if (answers.some((answer) => answer && answer.status !== "pending")) return;
  for (const reviewer of reviewers) {
    // A narrowing whose answer was lost may still land, so each reads the escalation afresh.
    for (let taken = false; !taken; ) {
      const path = `/v1/escalations/${traced.state.escalation?.id}`;
      const { body } = await traced.call<{ status: string; digest: string }>({
        service: "authorization",
        as: `reviewer:${reviewer}`,
        path,
      });
      if (body.status !== "pending") return;
      taken = (await traced.vote({ reviewer, disposition: "approve", digest: body.digest })) !== undefined;
    }
  }
}

/** Executors race for the grant, try what it does not cover, and ask again as if an answer had been lost. */
export async function execute(traced: TracedProposal, random: Random): Promise<void> {
  const { agent, proposal } = traced.trace;
  const action = (traced.state.decision?.action as Action | undefined) ?? proposal.action;
  if (action !== proposal.action) await traced.redeem(`agent:${agent}`, proposal.action);
  if (random.percent(10)) await traced.redeem("executor:one", withAmount(action, (action.arguments.amount ?? 2) - 1));
  if (random.percent(5)) await traced.redeem("agent:stranger", action);

  const racers = random.percent(30) ? [`agent:${agent}`, "executor:one", "executor:two"] : [`agent:${agent}`];
  const executions = racers.map((by) => ({ by, attempt: randomUUID() }));
  const results = await Promise.all(executions.map(({ by, attempt }) => traced.redeem(by, action, attempt)));
  const grantId = results.find((id) => id !== undefined);
  const winner = executions[results.indexOf(grantId)];
  if (!grantId || !winner) return;
  if (random.percent(10)) await traced.redeem(winner.by, action, winner.attempt);
  if (random.percent(30)) await traced.reportOutcome(winner.by, grantId);
  if (random.percent(10)) await traced.redeem("executor:two", action);
}

export async function executeTooLate(traced: TracedProposal): Promise<void> {
  await sleep(Math.min(Date.parse(traced.state.grant_expires_at ?? "") + 100 - Date.now(), 5000));
  await traced.redeem("executor:one", traced.trace.proposal.action);
}
