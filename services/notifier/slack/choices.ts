import { z } from "zod";
import { narrowingFields } from "../../../policy/narrowing-form.js";
import { Digest, Label } from "../../../schemas/primitives.js";
import type { Vote } from "../../../schemas/vote.js";
import { mayApprove } from "../progress.js";
import { actionNow, digestNow, type Matter } from "../view.js";
import { actionTextOf, line, type Passage, questionOf } from "../wording.js";
import { type Block, labelled, quotes, weightOf } from "./blocks.js";

const PREVIEW_BYTES = 600;

/** What a button or a modal carries: the escalation, and the action that was on show. */
export const Shown = z.object({ id: Label, digest: Digest });
export type Shown = z.infer<typeof Shown>;

export interface Choice extends Pick<Vote, "disposition" | "option"> {
  /** Its place among the report's options, or `pass`. An option's own id can be too long for Slack. */
  key: string;
  label: string;
}

export function shownOf(matter: Matter): Shown {
  return { id: matter.escalation.id, digest: digestNow(matter) };
}

/** The action and the question: whole if they fit, and otherwise only their start. */
export function subjectBlocks(matter: Matter, maxBytes: number): { blocks: Block[]; whole: boolean } {
  const text = actionTextOf(matter);
  const action: Passage[] = text === undefined ? [] : [{ label: "The action", text }];
  const question = questionOf(matter);
  const weight = [...action, ...question].reduce((sum, passage) => sum + weightOf(passage.text), 0);
  if (weight > maxBytes) {
    const starts = [...action, ...question].map((passage) => ({
      ...passage,
      label: `${passage.label} (only the start)`,
    }));
    return { blocks: quotes(starts, PREVIEW_BYTES), whole: false };
  }
  const blocks = [
    ...action.flatMap((passage) => labelled(passage, "rich_text_preformatted")),
    ...question.flatMap((passage) => labelled(passage, "rich_text_quote")),
  ];
  return { blocks, whole: true };
}

export function allChoices({ escalation }: Matter): Choice[] {
  const options = escalation.report.options.map(({ id, disposition, label, author }, index) => ({
    key: String(index),
    disposition,
    option: disposition === "answer" ? id : undefined,
    // An agent may call an option "Approve".
    label: `${author === "agent" ? "Answer: " : ""}${line(label, 200)}`,
  }));
  return [...options, { key: "pass", disposition: "pass", label: "Pass to the next tier" }];
}

/** What may be offered to a reviewer, or with none named, to a channel. Nobody is offered a yes to what they can't see whole. */
export function offeredChoices(matter: Matter, reviewer: string | undefined, whole: boolean): Choice[] {
  const { routing, escalation } = matter;
  const action = actionNow(matter);
  const inSight = whole && !matter.masked;
  const grants = inSight && (reviewer === undefined || mayApprove(routing, reviewer));
  const offered = {
    approve: grants,
    narrow: grants && action !== null && narrowingFields(escalation.report.narrowable, action).length > 0,
    answer: inSight,
    reject: true,
    request_evidence: true,
    pass: routing.reviews.some(
      ({ tiers_left, reviewers }) => tiers_left > 0 && (!reviewer || reviewers.includes(reviewer)),
    ),
  };
  return allChoices(matter).filter(({ disposition, option }) => offered[disposition] || option === "stop");
}
