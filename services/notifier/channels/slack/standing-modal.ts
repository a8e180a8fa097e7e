import type { types } from "@slack/bolt";
import { lengthWords, standingChoices, standingWords } from "../../../../policy/standing/words.js";
import type { StandingOffer } from "../../../../schemas/standing.js";
import { actionPartsOf, lengthOf } from "../../action-wording.js";
import { offerOf } from "../../standing.js";
import type { EscalationView } from "../../view.js";
import { headlineOf } from "../../wording.js";
import { type Block, button, context, jsonBytes, labelled } from "./blocks.js";
import { offeredChoices, shownOf, subjectBlocks } from "./choices.js";
import { pageButton } from "./messages.js";
import { FIELD, form, input, option, plainModal, type Viewer } from "./modals.js";

// The scopes and the pending calls share the view's 100 blocks with the action.
const SUBJECT_BYTES = 20_000;
const WORDS_BYTES = 8000;
const PENDING_CHARACTERS = 1400;
const MAX_PENDING = 10;

export function firstLength(offer: StandingOffer): string {
  const choices = standingChoices(offer);
  return choices.includes("1h") ? "1h" : (choices[0] ?? offer.max);
}

function pendingBlocks(pending: EscalationView[], length: string): Block[] {
  const shown = pending
    .map((view) => ({ view, parts: actionPartsOf(view, "") }))
    .filter(({ parts }) => parts.length === 1 && lengthOf(parts) <= PENDING_CHARACTERS)
    .slice(0, MAX_PENDING);
  const options = shown.map(({ view }, index) =>
    option(Object.values(shownOf(view)).join(" "), `${index + 1}. ${headlineOf(view)}`),
  );
  const select: types.MultiStaticSelect = { type: "multi_static_select", options, initial_options: options };
  const left = pending.length - shown.length;
  return [
    ...shown.flatMap(({ parts }, index) =>
      parts.flatMap(({ text }) => labelled({ label: `Also waiting: ${index + 1}`, text }, "rich_text_preformatted")),
    ),
    ...(shown.length > 0 ? [input(FIELD.also(length), "Approve these in the same step", select, true)] : []),
    ...(left > 0 ? [context(`${left} more that it would cover can't be shown here, and will go on waiting.`)] : []),
  ];
}

/** Says what a standing approval of this length would cover. Submitting it is the vote. */
export function standingModal(
  view: EscalationView,
  viewer: Viewer,
  length: string,
  pending: EscalationView[],
): types.ModalView {
  const offer = offerOf(view);
  const { blocks, whole } = subjectBlocks(view, SUBJECT_BYTES);
  const text = offer ? standingWords(offer, length).join("\n• ") : "";
  const mayApprove = offeredChoices(view, viewer.reviewer, whole).some(({ disposition }) => disposition === "approve");
  if (!offer || !mayApprove || jsonBytes(text) > WORDS_BYTES) {
    const why = "You can't allow calls like this from Slack. Its page shows what you can do.";
    return plainModal(why, { type: "actions", elements: [pageButton(view)] });
  }
  const others = standingChoices(offer)
    .filter((other) => other !== length)
    .map((other) =>
      button(`standing:${other}`, `Instead, ${lengthWords(other)}`, {
        value: JSON.stringify({ ...shownOf(view), conversation: viewer.conversation, length: other }),
      }),
    );
  const several = view.routing.reviews.length > 1 || view.routing.reviews.some(({ quorum }) => quorum > 1);
  return form("standing", view, { ...viewer, length }, blocks, [
    ...labelled({ label: `What you allow ${lengthWords(length)}`, text }, "rich_text_quote"),
    ...(several ? [context("Every approver must allow it, and the shortest time counts.")] : []),
    ...(others.length > 0 ? [{ type: "actions" as const, elements: others }] : []),
    ...pendingBlocks(pending, length),
  ]);
}
