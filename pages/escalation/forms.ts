import { applyNarrowing, narrowingFields } from "../../policy/narrowing-form.js";
import { Refusal } from "../../schemas/errors.js";
import type { Escalation } from "../../schemas/escalation.js";
import type { CheckedCitation } from "../../schemas/evidence.js";
import { describeIssues } from "../../schemas/issues.js";
import type { Action } from "../../schemas/proposal.js";
import { Vote } from "../../schemas/vote.js";
import { commentIn } from "../parts/comment.js";

export const NO_ACTION = new Refusal("not_narrower", "A question has no action to narrow.");
export const NARROWED_MEANWHILE = new Refusal(
  "stale_digest",
  "The action has been narrowed since you opened it. Here it is as it now stands.",
);

/** Fields are named by position, since an argument's own name could be that of another field. */
export function narrowingInput(index: number): string {
  return `argument-${index}`;
}

/** Lists each version of a source that the claims cite, once. */
export function citableSources({ report }: Escalation): CheckedCitation[] {
  const cited = report.claims.flatMap(({ sources }) => sources);
  return [...new Map(cited.map((source) => [JSON.stringify([source.source_id, source.version]), source])).values()];
}

export function narrowedAction({ action, report, digest }: Escalation, form: URLSearchParams): Action | Refusal {
  if (!action) return NO_ACTION;
  // The form's positions mean something only for the action that it was made from.
  if (form.get("digest") !== digest) return NARROWED_MEANWHILE;
  const values = narrowingFields(report.narrowable, action).map(({ name }, index) => [
    name,
    form.getAll(narrowingInput(index)),
  ]);
  const narrowed = applyNarrowing(report.narrowable, action, Object.fromEntries(values));
  return typeof narrowed === "string" ? new Refusal("not_narrower", narrowed) : narrowed;
}

export function voteIn(form: URLSearchParams, escalation: Escalation): Vote | Refusal {
  const disposition = form.get("disposition");
  const action = disposition === "narrow" ? narrowedAction(escalation, form) : undefined;
  if (action instanceof Refusal) return action;
  // Options go by position too, since a browser would not send back every id as it is.
  const option = disposition === "answer" ? escalation.report.options[Number(form.get("option") ?? -1)]?.id : undefined;
  if (disposition === "answer" && option === undefined)
    return new Refusal("invalid_request", "Choose an answer first.");
  if (disposition === "approve" && form.has("option")) {
    return new Refusal("invalid_request", "You chose an answer and pressed Approve. Do one or the other.");
  }
  const sources = citableSources(escalation)
    .filter((_, index) => form.has("source", String(index)))
    .map(({ source_id, version }) => ({ source_id, version }));
  const vote = Vote.safeParse({
    disposition,
    digest: form.get("digest"),
    comment: commentIn(form),
    action,
    option,
    sources: sources.length > 0 ? sources : undefined,
  });
  return vote.success ? vote.data : new Refusal("invalid_request", describeIssues(vote.error, "The form"));
}
