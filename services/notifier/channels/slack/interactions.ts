import type { App, BlockButtonAction, types, ViewOutput, ViewResponseAction, ViewSubmitAction } from "@slack/bolt";
import { mistypedAmount } from "../../../../policy/narrowed-amounts.js";
import { applyNarrowing } from "../../../../policy/narrowing-form.js";
import type { People } from "../../../../policy/people.js";
import type { Vote } from "../../../../schemas/vote.js";
import { isOpen, isRoutedTo } from "../../progress.js";
import { offerOf, pendingCovered } from "../../standing.js";
import { readViews } from "../../store.js";
import { actionNow, digestNow, type EscalationView, operationNow } from "../../view.js";
import { MASKED } from "../../wording.js";
import type { NotifierContext } from "../channel.js";
import { allChoices, Shown } from "./choices.js";
import { endedModal, FIELD, fieldsOf, INPUT, ModalState, narrowModal, plainModal, reviewModal } from "./modals.js";
import { firstLength, standingModal } from "./standing-modal.js";
import { type Click, voteIdOf } from "./vote-id.js";

const GONE = "The bus no longer holds this escalation.";

/** A stranger gets a name that no reviewer has, so that authorization refuses the vote and records who tried. */
function voterName(people: People, view: EscalationView, userId: string): string {
  const names = people.withAddress("slack", userId);
  let stranger = `unknown+slack.${userId}`;
  while (people.has(stranger)) stranger += "+";
  return names.find((name) => isRoutedTo(view.routing, name)) ?? names[0] ?? stranger;
}

function entered(form: ViewOutput, blockId: string): string | string[] | undefined {
  const field = form.state.values[blockId]?.[INPUT];
  return (
    field?.selected_options?.map(({ value }) => value) ?? field?.selected_option?.value ?? field?.value ?? undefined
  );
}

function fieldError(blockId: string, text: string): ViewResponseAction {
  return { response_action: "errors", errors: { [blockId]: text } };
}

/** A submitted form gives a vote, or a response that tells the reviewer what is wrong. */
type FormResult = Omit<Vote, "digest"> | ViewResponseAction;

function readReviewForm(view: EscalationView, form: ViewOutput, comment: string | undefined): FormResult {
  const choice = allChoices(view).find(({ key }) => key === entered(form, FIELD.choice));
  if (!choice) return fieldError(FIELD.choice, "Choose one.");
  if (choice.disposition === "request_evidence" && !comment)
    return fieldError(FIELD.comment, "Say what evidence you need.");
  return { disposition: choice.disposition, option: choice.option, comment };
}

function readNarrowForm(
  view: EscalationView,
  form: ViewOutput,
  comment: string | undefined,
  digest: string,
): FormResult {
  const before = actionNow(view);
  if (!before || digest !== digestNow(view)) {
    return {
      response_action: "update",
      view: plainModal("Someone else has just narrowed this action. Open it again."),
    };
  }
  // The narrower action would be built from the masked one.
  if (view.masked) return { response_action: "update", view: plainModal(MASKED) };
  const values = fieldsOf(view).map(({ name }, index) => [name, entered(form, FIELD.narrowing(index)) ?? []]);
  const action = applyNarrowing(view.escalation.report.narrowable, before, Object.fromEntries(values));
  if (typeof action === "string") return fieldError(FIELD.narrowing(0), action);
  const slip = mistypedAmount(before, action, operationNow(view));
  return slip ? fieldError(FIELD.narrowing(0), slip) : { disposition: "narrow", action, comment };
}

function readStandingForm(form: ViewOutput, comment: string | undefined, length: string): FormResult {
  const also = [entered(form, FIELD.also(length)) ?? []].flat().map((value) => {
    const [escalation_id = "", digest = ""] = value.split(" ");
    return { escalation_id, digest };
  });
  return { disposition: "approve", comment, standing: { for: length, also: also.length > 0 ? also : undefined } };
}

/**
 * Turns clicks into `vote-submitted` events. Authorization alone judges them. A vote is acknowledged only once it is
 * committed, so if it could not be, Slack tells the reviewer that their click failed.
 */
export function answerInteractions(app: App, { db, clock, policy, commit }: NotifierContext): void {
  const read = async (id: string): Promise<EscalationView | undefined> => (await readViews(db, [id])).get(id);

  function submit(view: EscalationView, click: Click, interaction: string, vote: Vote): Promise<void> {
    const { escalation, routing } = view;
    const reviewer = voterName(policy().people, view, click.user);
    const data = { escalation_id: escalation.id, reviewer, ...vote, snapshot: routing.snapshot };
    return commit(async (tx) =>
      tx.emit({ name: "vote-submitted", id: voteIdOf(click, interaction), key: routing.agent, data }),
    );
  }

  async function modalFor(
    kind: string,
    view: EscalationView | undefined,
    { conversation, user }: Click,
    chosen?: string,
  ): Promise<types.ModalView> {
    if (!view) return plainModal(GONE);
    const reviewer = voterName(policy().people, view, user);
    if (!isRoutedTo(view.routing, reviewer))
      return plainModal("This escalation was not routed to you, so you can't decide it.");
    if (!isOpen(view, clock.now())) return endedModal(view);
    const offer = kind.startsWith("standing") && offerOf(view);
    if (offer) {
      const length = chosen ?? firstLength(offer);
      const pending = await pendingCovered(db, view, { reviewer, length, now: clock.now() });
      return standingModal(view, { reviewer, conversation }, length, pending);
    }
    return (kind === "narrow" ? narrowModal : reviewModal)(view, { reviewer, conversation });
  }

  // Slack opens the link itself, and still reports the click.
  app.action("page", ({ ack }) => ack());

  app.action<BlockButtonAction>(/^vote:/, async ({ ack, action, body, client }) => {
    const { id, digest } = Shown.parse(JSON.parse(action.value ?? ""));
    const view = await read(id);
    const choice = view && allChoices(view).find(({ key }) => action.action_id === `vote:${key}`);
    if (choice) {
      const click = { conversation: body.channel?.id ?? body.user.id, user: body.user.id };
      await submit(view, click, `${id} ${action.action_ts}`, {
        disposition: choice.disposition,
        option: choice.option,
        digest,
      });
    }
    await ack();
    if (!choice) await client.views.open({ trigger_id: body.trigger_id, view: plainModal(GONE) });
  });

  app.action<BlockButtonAction>(/^(review|narrow|standing(:.+)?)$/, async ({ ack, action, body, client }) => {
    await ack();
    const { id, conversation, length } = ModalState.partial()
      .required({ id: true })
      .parse(JSON.parse(action.value ?? ""));
    const click = { conversation: conversation ?? body.channel?.id ?? body.user.id, user: body.user.id };
    const modal = await modalFor(action.action_id, await read(id), click, length);
    if (body.view) await client.views.update({ view_id: body.view.id, view: modal });
    else await client.views.open({ trigger_id: body.trigger_id, view: modal });
  });

  app.view<ViewSubmitAction>(/^(review|narrow|standing)$/, async ({ ack, view: form, body }) => {
    const { id, digest, conversation, length } = ModalState.parse(JSON.parse(form.private_metadata));
    const view = await read(id);
    if (!view) return ack({ response_action: "update", view: plainModal(GONE) });
    const comment = String(entered(form, FIELD.comment) ?? "").trim() || undefined;
    const result = length
      ? readStandingForm(form, comment, length)
      : (form.callback_id === "narrow" ? readNarrowForm : readReviewForm)(view, form, comment, digest);
    if ("response_action" in result) return ack(result);
    const vote = { ...result, digest };
    await submit(view, { conversation, user: body.user.id }, `${form.id} ${JSON.stringify(vote)}`, vote);
    return ack();
  });
}
