import type { types } from "@slack/bolt";
import { z } from "zod";
import { type NarrowingField, narrowingFields } from "../../../policy/narrowing-form.js";
import { actionNow, type Matter } from "../view.js";
import * as words from "../wording.js";
import { type Block, context, fitted, MAX_LABEL_CHARACTERS, plain, quotes, section } from "./blocks.js";
import { offeredChoices, Shown, shownOf, subjectBlocks } from "./choices.js";
import { localTime, ownMarkup, pageButton, particularBlocks } from "./messages.js";

// A view holds 100 blocks and 250 kB, and a menu 100 options.
const SUBJECT_BYTES = 60_000;
const QUOTE_BYTES = 2800;
const MAX_OPTIONS = 100;
const MAX_FIELDS = 4;

const TOO_LONG = "This is too long for Slack to show whole, so it can be approved only on its page.";

export const FIELD = {
  choice: "choice",
  comment: "comment",
  narrowing: (index: number): string => `narrowing:${index}`,
};
export const INPUT = "input";

/** A submitted view does not say which conversation it was opened from, so it carries that too. */
export const ModalState = Shown.extend({ conversation: z.string() });

export interface Viewer {
  reviewer: string;
  conversation: string;
}

export function plainModal(text: string, ...more: Block[]): types.ModalView {
  return { type: "modal", title: plain("Escalation"), close: plain("Close"), blocks: [section(text), ...more] };
}

export function endedModal(matter: Matter): types.ModalView {
  const ending = words.endingOf(matter) ?? "Its time has run out";
  return plainModal(`${words.headlineOf(matter)}\n${ending}.`, ...quotes(words.commentOf(matter), QUOTE_BYTES), {
    type: "actions",
    elements: [pageButton(matter)],
  });
}

function option(value: string, label: string): types.PlainTextOption {
  return { value, text: plain(label, MAX_LABEL_CHARACTERS) };
}

function input(blockId: string, label: string, element: types.InputBlockElement, optional = false): Block {
  return {
    type: "input",
    block_id: blockId,
    label: plain(label, 2000),
    optional,
    element: { ...element, action_id: INPUT },
  };
}

function form(
  kind: "review" | "narrow",
  matter: Matter,
  { conversation }: Viewer,
  subject: Block[],
  inputs: Block[],
): types.ModalView {
  const reasons = words.reasonsOf(matter).join("\n");
  const passages = [
    ...(reasons ? [{ label: "Why you are asked", text: reasons }] : []),
    ...words.evidenceOf(matter),
    ...words.agentTextOf(matter),
  ];
  const tally = words.tallyOf(matter).join(". ");
  return {
    type: "modal",
    callback_id: kind,
    private_metadata: JSON.stringify({ ...shownOf(matter), conversation }),
    title: plain(kind === "narrow" ? "Narrow the action" : "Your decision"),
    submit: plain(kind === "narrow" ? "Narrow and approve" : "Submit"),
    close: plain("Cancel"),
    blocks: [
      { type: "header", text: plain(words.headlineOf(matter), 150) },
      ...particularBlocks(matter),
      ...subject,
      ...quotes(passages, QUOTE_BYTES),
      ...(tally ? [context(fitted(tally, 1000))] : []),
      ownMarkup(`Expires ${localTime(matter.routing.expiresAt)}.`),
      { type: "actions", elements: [pageButton(matter)] },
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

/** The whole report, and every vote but a narrowing, with a comment. */
export function reviewModal(matter: Matter, viewer: Viewer): types.ModalView {
  const { blocks, whole } = subjectBlocks(matter, SUBJECT_BYTES);
  const choices = offeredChoices(matter, viewer.reviewer, whole);
  const options = choices
    .filter(({ disposition }) => disposition !== "narrow")
    .map(({ key, label }) => option(key, label));
  const warning = matter.masked ? words.MASKED : !whole && TOO_LONG;
  return form("review", matter, viewer, warning ? [...blocks, section(warning)] : blocks, [
    ...(choices.some(({ disposition }) => disposition === "narrow") ? [narrowInstead(matter, viewer)] : []),
    input(FIELD.choice, "Decision", { type: "static_select", options }),
  ]);
}

function narrowInstead(matter: Matter, { conversation }: Viewer): Block {
  const value = JSON.stringify({ ...shownOf(matter), conversation });
  return { type: "actions", elements: [{ type: "button", action_id: "narrow", text: plain("Narrow…"), value }] };
}

/** Those that fit a modal, in the order in which its inputs are numbered. The page offers them all. */
export function fieldsOf(matter: Matter): NarrowingField[] {
  const action = actionNow(matter);
  const fields = action ? narrowingFields(matter.escalation.report.narrowable, action) : [];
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
  // Numbered, because two long items may look the same once they are cut.
  const options = field.choices.map(({ value, label }, at) => option(value, `${at + 1}. ${label}`));
  return input(id, `${name}: those to keep`, { type: "multi_static_select", options, initial_options: options });
}

export function narrowModal(matter: Matter, viewer: Viewer): types.ModalView {
  const { blocks, whole } = subjectBlocks(matter, SUBJECT_BYTES);
  const offered = offeredChoices(matter, viewer.reviewer, whole).some(({ disposition }) => disposition === "narrow");
  const fields = fieldsOf(matter);
  if (offered && fields.length > 0) return form("narrow", matter, viewer, blocks, fields.map(narrowingInput));
  const why =
    offered || !whole ? "This is too large to narrow in Slack. Use its page." : "You can't narrow this action.";
  return plainModal(matter.masked ? words.MASKED : why, { type: "actions", elements: [pageButton(matter)] });
}
