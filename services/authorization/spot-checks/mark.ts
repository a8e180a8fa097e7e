import type { ServiceContext } from "../../../platform/bus/service.js";
import { spotCheckReviewers } from "../../../policy/spot-checks.js";
import { Refusal } from "../../../schemas/errors.js";
import { derivedId } from "../../../schemas/ids.js";
import type { Finding, SpotCheck } from "../../../schemas/routes/inbox.js";
import { lockSpotCheck, saveMark } from "./store.js";

/** The first finding stands. Its author gets the same answer for sending it again. */
export function markSpotCheck(
  { commit, clock, policy }: Pick<ServiceContext, "commit" | "clock" | "policy">,
  id: string,
  reviewer: string,
  finding: Finding,
): Promise<SpotCheck | Refusal> {
  return commit(async (tx) => {
    const check = await lockSpotCheck(tx, id);
    if (!check) return new Refusal("not_found", "There is no such spot check.");
    // The stored reviewers can be a moment behind the configuration, so they only shape the lists.
    const reviewers = spotCheckReviewers(policy(), check);
    if (!reviewers.includes(reviewer)) {
      const why = policy().people.ownerOf(check.agent) === reviewer ? ", since you own the agent" : "";
      return new Refusal("not_a_reviewer", `This spot check is not yours to mark${why}.`);
    }
    if (check.marked?.reviewer === reviewer && check.marked.finding === finding.finding) return check;
    if (check.marked) {
      return new Refusal("already_decided", `${check.marked.reviewer} has already marked it ${check.marked.finding}.`);
    }
    const result = { ...check, reviewers, marked: { ...finding, reviewer, at: clock.now().toISOString() } };
    saveMark(tx, result);
    tx.emit({
      name: "spot-check-marked",
      id: derivedId("spot-check-marked", id),
      key: check.agent,
      data: { id, agent: check.agent, proposal_id: check.proposal.id, reviewer, ...finding },
    });
    return result;
  });
}
