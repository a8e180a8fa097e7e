import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Action, digestOf } from "./history.js";
import type { Journey } from "./journey.js";
import { reviewsOf } from "./mandate.js";
import type { Random } from "./random.js";

const DISPOSITIONS = ["approve", "approve", "approve", "approve", "narrow", "narrow", "reject", "request_evidence"];

function withAmount(action: Action, amount: number): Action {
  return { ...action, arguments: { ...action.arguments, amount } };
}

/** Everyone who may decide votes at once, and sometimes the agent withdraws too. If that settles nothing, they agree. */
export async function review(journey: Journey, random: Random): Promise<void> {
  const { agent, proposal } = journey.trace;
  const { action } = proposal;
  const { amount } = action.arguments;
  const mandate = journey.state.verdict.mandate?.id ?? "";
  const reviewers = reviewsOf(agent, proposal, mandate).flatMap(({ people }) => people);
  const digest = digestOf(agent, action);
  const votes = random.shuffled(reviewers).map((reviewer, index) => {
    const disposition = random.pick(DISPOSITIONS);
    if (disposition !== "narrow") return journey.vote({ reviewer, disposition, digest });
    if (!amount) return journey.vote({ reviewer, disposition: "approve", digest });
    return journey.vote({ reviewer, disposition, digest, action: withAmount(action, amount - 1 - index) });
  });
  const [answers] = await Promise.all([Promise.all(votes), random.percent(5) && journey.withdraw()]);
  if (answers.some((answer) => answer && answer.status !== "pending")) return;
  for (const reviewer of reviewers) {
    // A narrowing whose answer was lost may still land, so each reads the escalation afresh.
    for (let taken = false; !taken; ) {
      const path = `/v1/escalations/${journey.state.escalation?.id}`;
      const { body } = await journey.call<{ status: string; digest: string }>({
        door: "authorization",
        as: `reviewer:${reviewer}`,
        path,
      });
      if (body.status !== "pending") return;
      taken = (await journey.vote({ reviewer, disposition: "approve", digest: body.digest })) !== undefined;
    }
  }
}

/** Executors race for the grant, try what it does not cover, and ask again as if an answer had been lost. */
export async function execute(journey: Journey, random: Random): Promise<void> {
  const { agent, proposal } = journey.trace;
  const action = (journey.state.decision?.action as Action | undefined) ?? proposal.action;
  if (action !== proposal.action) await journey.redeem(`agent:${agent}`, proposal.action);
  if (random.percent(10)) await journey.redeem("executor:one", withAmount(action, (action.arguments.amount ?? 2) - 1));
  if (random.percent(5)) await journey.redeem("agent:stranger", action);

  const racers = random.percent(30) ? [`agent:${agent}`, "executor:one", "executor:two"] : [`agent:${agent}`];
  const executions = racers.map((by) => ({ by, attempt: randomUUID() }));
  const results = await Promise.all(executions.map(({ by, attempt }) => journey.redeem(by, action, attempt)));
  const grantId = results.find((id) => id !== undefined);
  const winner = executions[results.indexOf(grantId)];
  if (!grantId || !winner) return;
  if (random.percent(10)) await journey.redeem(winner.by, action, winner.attempt);
  if (random.percent(30)) await journey.reportOutcome(winner.by, grantId);
  if (random.percent(10)) await journey.redeem("executor:two", action);
}

export async function executeTooLate(journey: Journey): Promise<void> {
  await sleep(Math.min(Date.parse(journey.state.grant_expires_at ?? "") + 100 - Date.now(), 5000));
  await journey.redeem("executor:one", journey.trace.proposal.action);
}
