import { isDeepStrictEqual } from "node:util";
import { mistypedAmount } from "../../policy/narrowed-amounts.js";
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

export function narrowedAction(
  { action, operation, report, digest }: Escalation,
  form: URLSearchParams,
): Action | Refusal {
  if (!action) return NO_ACTION;
  // The form's positions mean something only for the action that it was made from.
  if (form.get("digest") !== digest) return NARROWED_MEANWHILE;
  const values = narrowingFields(report.narrowable, action).map(({ name }, index) => [
    name,
    form.getAll(narrowingInput(index)),
  ]);
  const narrowed = applyNarrowing(report.narrowable, action, Object.fromEntries(values));
  if (typeof narrowed === "string") return new Refusal("not_narrower", narrowed);
  const slip = mistypedAmount(action, narrowed, operation);
  return slip ? new Refusal("not_narrower", slip) : narrowed;
}

/** Picks the fields that pass from one step of a vote to the next. */
export function carriedEntries(form: URLSearchParams): [string, string][] {
  return [...form].filter(([name]) => /^(digest|filled|length|comment|source|argument-\d+)$/.test(name));
}

/** Options go by position too, since a browser would not send back every id as it is. */
function chosenOption(form: URLSearchParams, { report }: Escalation): string | undefined {
  return report.options[Number(form.get("option") ?? -1)]?.id;
}

/** Stopping a run rejects its action too, so someone who asks for both gets the stop. */
function dispositionIn(form: URLSearchParams, escalation: Escalation): string | null {
  const pressed = form.get("disposition");
  return pressed === "reject" && chosenOption(form, escalation) === "stop" ? "answer" : pressed;
}

/** An answer that was chosen is never dropped in silence. */
export function refuseUnsentAnswer(form: URLSearchParams, escalation: Escalation): Refusal | undefined {
  if (!form.has("option") || dispositionIn(form, escalation) === "answer") return undefined;
  return new Refusal("invalid_request", "You chose an answer and pressed another button. Do one or the other.");
}

/** Whether this form's vote is the reviewer's latest already, as it is after a double click. */
export function isRepeat(form: URLSearchParams, escalation: Escalation, reviewer: string): boolean {
  const last = escalation.votes.findLast((vote) => vote.reviewer === reviewer);
  if (!last || last.cleared) return false;
  if (last.disposition === "narrow" && form.get("narrowed") !== escalation.digest) return false;
  return isDeepStrictEqual(
    [last.disposition, last.digest, last.option, last.comment, last.standing?.for ?? null],
    [
      dispositionIn(form, escalation),
      form.get("digest"),
      chosenOption(form, escalation),
      commentIn(form),
      form.get("for"),
    ],
  );
}

/** Each pending call is named with the digest of the action that was shown. */
function standingIn(form: URLSearchParams): object | undefined {
  const also = form.getAll("also").map((value) => {
    const [escalation_id, digest] = value.split(" ");
    return { escalation_id, digest };
  });
  return form.has("for") ? { for: form.get("for"), also: also.length > 0 ? also : undefined } : undefined;
}

export function voteIn(form: URLSearchParams, escalation: Escalation): Vote | Refusal {
  const unsent = refuseUnsentAnswer(form, escalation);
  if (unsent) return unsent;
  const disposition = dispositionIn(form, escalation);
  const action = disposition === "narrow" ? narrowedAction(escalation, form) : undefined;
  if (action instanceof Refusal) return action;
  const option = chosenOption(form, escalation);
  if (disposition === "answer" && option === undefined)
    return new Refusal("invalid_request", "Choose an answer first.");
  const sources = citableSources(escalation)
    .filter((_, index) => form.has("source", String(index)))
    .map(({ source_id, version }) => ({ source_id, version }));
  const vote = Vote.safeParse({
    disposition,
    digest: form.get("digest"),
    comment: commentIn(form),
    action,
    option,
    standing: standingIn(form),
    sources: sources.length > 0 ? sources : undefined,
  });
  return vote.success ? vote.data : new Refusal("invalid_request", describeIssues(vote.error, "The form"));
}
