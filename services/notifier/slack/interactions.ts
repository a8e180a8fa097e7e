import type { App, BlockButtonAction, types, ViewOutput, ViewResponseAction, ViewSubmitAction } from "@slack/bolt";
import type { Policy } from "../../../policy/compile.js";
import { applyNarrowing } from "../../../policy/narrowing-form.js";
import { isReviewer } from "../../../policy/people.js";
import type { Vote } from "../../../schemas/vote.js";
import type { Surroundings } from "../channels.js";
import { isOpen, isRoutedTo } from "../progress.js";
import { readMatters } from "../store.js";
import { actionNow, digestNow, type Matter } from "../view.js";
import { MASKED } from "../wording.js";
import { allChoices, Shown } from "./choices.js";
import { endedModal, FIELD, fieldsOf, INPUT, ModalState, narrowModal, plainModal, reviewModal } from "./modals.js";
import { type Click, voteIdOf } from "./vote-id.js";

const GONE = "The bus no longer holds this escalation.";

/** A stranger gets a name that no reviewer has, so that authorization refuses the vote and records who tried. */
function voterName(policy: Policy, matter: Matter, userId: string): string {
  const names = Object.entries(policy.config.reviewers).flatMap(([name, { slack }]) => (slack === userId ? name : []));
  let stranger = `unknown+slack.${userId}`;
  while (isReviewer(policy, stranger)) stranger += "+";
  return names.find((name) => isRoutedTo(matter.routing, name)) ?? names[0] ?? stranger;
}

function entered(view: ViewOutput, blockId: string): string | string[] | undefined {
  const field = view.state.values[blockId]?.[INPUT];
  return (
    field?.selected_options?.map(({ value }) => value) ?? field?.selected_option?.value ?? field?.value ?? undefined
  );
}

function wrong(blockId: string, text: string): ViewResponseAction {
  return { response_action: "errors", errors: { [blockId]: text } };
}

type Ballot = Omit<Vote, "digest"> | ViewResponseAction;

function reviewBallot(matter: Matter, view: ViewOutput, comment: string | undefined): Ballot {
  const choice = allChoices(matter).find(({ key }) => key === entered(view, FIELD.choice));
  if (!choice) return wrong(FIELD.choice, "Choose one.");
  if (choice.disposition === "request_evidence" && !comment) return wrong(FIELD.comment, "Say what evidence you need.");
  return { disposition: choice.disposition, option: choice.option, comment };
}

function narrowBallot(matter: Matter, view: ViewOutput, comment: string | undefined, digest: string): Ballot {
  const before = actionNow(matter);
  if (!before || digest !== digestNow(matter)) {
    return {
      response_action: "update",
      view: plainModal("Someone else has just narrowed this action. Open it again."),
    };
  }
  // The narrower action would be built from the masked one.
  if (matter.masked) return { response_action: "update", view: plainModal(MASKED) };
  const values = fieldsOf(matter).map(({ name }, index) => [name, entered(view, FIELD.narrowing(index)) ?? []]);
  const action = applyNarrowing(matter.escalation.report.narrowable, before, Object.fromEntries(values));
  return typeof action === "string" ? wrong(FIELD.narrowing(0), action) : { disposition: "narrow", action, comment };
}

/**
 * Turns clicks into `vote-submitted` events. Authorization alone judges them. A vote is acknowledged only once it is
 * committed, so if it could not be, Slack tells the reviewer that their click failed.
 */
export function answerInteractions(app: App, { db, clock, policy, commit }: Surroundings): void {
  const read = async (id: string): Promise<Matter | undefined> => (await readMatters(db, [id])).get(id);

  function submit(matter: Matter, click: Click, interaction: string, vote: Vote): Promise<void> {
    const { escalation, routing } = matter;
    const reviewer = voterName(policy(), matter, click.user);
    const data = { escalation_id: escalation.id, reviewer, ...vote, snapshot: routing.snapshot };
    return commit(async (tx) =>
      tx.emit({ name: "vote-submitted", id: voteIdOf(click, interaction), key: routing.agent, data }),
    );
  }

  function modalFor(kind: string, matter: Matter | undefined, { conversation, user }: Click): types.ModalView {
    if (!matter) return plainModal(GONE);
    const reviewer = voterName(policy(), matter, user);
    if (!isRoutedTo(matter.routing, reviewer))
      return plainModal("This escalation was not routed to you, so you can't decide it.");
    if (!isOpen(matter, clock.now())) return endedModal(matter);
    return (kind === "narrow" ? narrowModal : reviewModal)(matter, { reviewer, conversation });
  }

  // Slack opens the link itself, and still reports the click.
  app.action("page", ({ ack }) => ack());

  app.action<BlockButtonAction>(/^vote:/, async ({ ack, action, body, client }) => {
    const { id, digest } = Shown.parse(JSON.parse(action.value ?? ""));
    const matter = await read(id);
    const choice = matter && allChoices(matter).find(({ key }) => action.action_id === `vote:${key}`);
    if (choice) {
      const click = { conversation: body.channel?.id ?? body.user.id, user: body.user.id };
      await submit(matter, click, `${id} ${action.action_ts}`, {
        disposition: choice.disposition,
        option: choice.option,
        digest,
      });
    }
    await ack();
    if (!choice) await client.views.open({ trigger_id: body.trigger_id, view: plainModal(GONE) });
  });

  app.action<BlockButtonAction>(/^(review|narrow)$/, async ({ ack, action, body, client }) => {
    await ack();
    const { id, conversation } = ModalState.partial()
      .required({ id: true })
      .parse(JSON.parse(action.value ?? ""));
    const click = { conversation: conversation ?? body.channel?.id ?? body.user.id, user: body.user.id };
    const view = modalFor(action.action_id, await read(id), click);
    if (body.view) await client.views.update({ view_id: body.view.id, view });
    else await client.views.open({ trigger_id: body.trigger_id, view });
  });

  app.view<ViewSubmitAction>(/^(review|narrow)$/, async ({ ack, view, body }) => {
    const { id, digest, conversation } = ModalState.parse(JSON.parse(view.private_metadata));
    const matter = await read(id);
    if (!matter) return ack({ response_action: "update", view: plainModal(GONE) });
    const comment = String(entered(view, FIELD.comment) ?? "").trim() || undefined;
    const ballot = (view.callback_id === "narrow" ? narrowBallot : reviewBallot)(matter, view, comment, digest);
    if ("response_action" in ballot) return ack(ballot);
    const vote = { ...ballot, digest };
    await submit(matter, { conversation, user: body.user.id }, `${view.id} ${JSON.stringify(vote)}`, vote);
    return ack();
  });
}
