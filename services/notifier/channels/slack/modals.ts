import type { types } from "@slack/bolt";
import { z } from "zod";
import { type NarrowingField, narrowingFields } from "../../../../policy/narrowing-form.js";
import { StandingRequest } from "../../../../schemas/standing.js";
import { effectsOf, originsOf } from "../../action-wording.js";
import { offerOf } from "../../standing.js";
import { actionNow, type EscalationView } from "../../view.js";
import * as words from "../../wording.js";
import { type Block, button, context, cutToBytes, MAX_LABEL_CHARACTERS, plain, quotes, section } from "./blocks.js";
import { offeredChoices, Shown, shownOf, subjectBlocks } from "./choices.js";
import { detailBlocks, localTime, ownMarkup, pageButton } from "./messages.js";

// A view holds 100 blocks and 250 kB, and a menu 100 options.
const SUBJECT_BYTES = 60_000;
const QUOTE_BYTES = 2800;
const MAX_OPTIONS = 100;
const MAX_FIELDS = 4;
const MAX_ORIGINS = 5;

const TOO_LONG = "This is too long for Slack to show whole, so it can be approved only on its page.";

export const FIELD = {
  choice: "choice",
  comment: "comment",
  // Slack keeps an input's state while its id stays, and each length has its own pending calls.
  also: (length: string): string => `also:${length}`,
  narrowing: (index: number): string => `narrowing:${index}`,
};
export const INPUT = "input";

/** A submitted view does not say which conversation it was opened from, so it carries that too. */
export const ModalState = Shown.extend({ conversation: z.string(), length: StandingRequest.shape.for.optional() });

export interface Viewer {
  reviewer: string;
  conversation: string;
}

export function plainModal(text: string, ...more: Block[]): types.ModalView {
  return { type: "modal", title: plain("Escalation"), close: plain("Close"), blocks: [section(text), ...more] };
}

export function endedModal(view: EscalationView): types.ModalView {
  const ending = words.endingOf(view) ?? "Its time has run out";
  return plainModal(`${words.headlineOf(view)}\n${ending}.`, ...quotes(words.commentOf(view), QUOTE_BYTES), {
    type: "actions",
    elements: [pageButton(view)],
  });
}

export function option(value: string, label: string): types.PlainTextOption {
  return { value, text: plain(label, MAX_LABEL_CHARACTERS) };
}

export function input(blockId: string, label: string, element: types.InputBlockElement, optional = false): Block {
  return {
    type: "input",
    block_id: blockId,
    label: plain(label, 2000),
    optional,
    element: { ...element, action_id: INPUT },
  };
}

const FORMS = {
  review: { title: "Your decision", submit: "Submit" },
  narrow: { title: "Narrow the action", submit: "Narrow and approve" },
  standing: { title: "Allow calls like this", submit: "Approve and allow" },
};

export function form(
  kind: keyof typeof FORMS,
  view: EscalationView,
  { conversation, length }: Viewer & { length?: string },
  subject: Block[],
  inputs: Block[],
): types.ModalView {
  const reasons = words.reasonsOf(view).join("\n");
  const parts = [
    ...effectsOf(view),
    ...originsOf(view, MAX_ORIGINS),
    ...(reasons ? [{ label: "Why you are asked", text: reasons }] : []),
    ...words.evidenceOf(view),
    ...words.agentTextOf(view),
  ];
  const voteSummary = words.voteSummaryOf(view).join(". ");
  return {
    type: "modal",
    callback_id: kind,
    private_metadata: JSON.stringify({ ...shownOf(view), conversation, length }),
    title: plain(FORMS[kind].title),
    submit: plain(FORMS[kind].submit),
    close: plain("Cancel"),
    blocks: [
      { type: "header", text: plain(words.headlineOf(view), 150) },
      ...detailBlocks(view),
      ...subject,
      ...quotes(parts, QUOTE_BYTES),
      ...(voteSummary ? [context(cutToBytes(voteSummary, 1000))] : []),
      ownMarkup(`Expires ${localTime(view.routing.expiresAt)}.`),
      { type: "actions", elements: [pageButton(view)] },
      ...inputs,
      input(
        FIELD.comment,
        "Comment for the agent",
        { type: "plain_text_input", multiline: true, max_length: 3000 },
        true,
      ),
    ],
  };
}

/** Shows the whole report, and offers a comment and every vote except a narrowing. */
export function reviewModal(view: EscalationView, viewer: Viewer): types.ModalView {
  const { blocks, whole } = subjectBlocks(view, SUBJECT_BYTES);
  const choices = offeredChoices(view, viewer.reviewer, whole);
  const options = choices
    .filter(({ disposition }) => disposition !== "narrow")
    .map(({ key, label }) => option(key, label));
  const offers = (wanted: string): boolean => choices.some(({ disposition }) => disposition === wanted);
  const value = JSON.stringify({ ...shownOf(view), conversation: viewer.conversation });
  const otherForms = [
    ...(offers("approve") && offerOf(view) ? [button("standing", "Allow calls like this…", { value })] : []),
    ...(offers("narrow") ? [button("narrow", "Narrow…", { value })] : []),
  ];
  const warning = view.masked ? words.MASKED : !whole && TOO_LONG;
  return form("review", view, viewer, warning ? [...blocks, section(warning)] : blocks, [
    ...(otherForms.length > 0 ? [{ type: "actions" as const, elements: otherForms }] : []),
    input(FIELD.choice, "Decision", { type: "static_select", options }),
  ]);
}

/** Lists the narrowing fields that fit a modal, in the order in which its inputs are numbered. The page offers them all. */
export function fieldsOf(view: EscalationView): NarrowingField[] {
  const action = actionNow(view);
  const fields = action ? narrowingFields(view.escalation.report.narrowable, action) : [];
  return fields.filter((field) => field.rule === "lower" || field.choices.length <= MAX_OPTIONS).slice(0, MAX_FIELDS);
}

function narrowingInput(field: NarrowingField, index: number): Block {
  const [id, name] = [FIELD.narrowing(index), words.line(field.name, 200)];
  if (field.rule === "lower") {
    return input(id, `${name}: less than ${field.current}`, { type: "plain_text_input", initial_value: field.current });
  }
  if (field.rule === "step") {
    const options = field.choices.map(({ value, label }) => option(value, label));
    return input(id, name, { type: "static_select", options, initial_option: options[0] });
  }
  // The items are numbered, because two long items may look the same once they are cut.
  const options = field.choices.map(({ value, label }, at) => option(value, `${at + 1}. ${label}`));
  return input(id, `${name}: those to keep`, { type: "multi_static_select", options, initial_options: options });
}

export function narrowModal(view: EscalationView, viewer: Viewer): types.ModalView {
  const { blocks, whole } = subjectBlocks(view, SUBJECT_BYTES);
  const offered = offeredChoices(view, viewer.reviewer, whole).some(({ disposition }) => disposition === "narrow");
  const fields = fieldsOf(view);
  if (offered && fields.length > 0) return form("narrow", view, viewer, blocks, fields.map(narrowingInput));
  const why =
    offered || !whole ? "This is too large to narrow in Slack. Use its page." : "You can't narrow this action.";
  return plainModal(view.masked ? words.MASKED : why, { type: "actions", elements: [pageButton(view)] });
}
