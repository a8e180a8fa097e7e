import type { types } from "@slack/bolt";
import { effectsOf, originsOf } from "../../action-wording.js";
import { hasApproved } from "../../progress.js";
import { givenText, offerOf } from "../../standing.js";
import type { EscalationView } from "../../view.js";
import * as words from "../../wording.js";
import type { Digest } from "../channel.js";
import { type Block, button, context, cutToBytes, escaped, plain, quotes, section } from "./blocks.js";
import { type Choice, offeredChoices, shownOf, subjectBlocks } from "./choices.js";

// Slack refuses a message whose blocks pass about 13,000 characters in all, so each part here has a share of that.
const SUBJECT_BYTES = 2500;
const DETAIL_BYTES = 200;
const REASONS_BYTES = 600;
const QUOTE_BYTES = 400;
const MAX_ORIGINS = 2;
const MAX_ANSWER_BUTTONS = 4;
const MAX_MENTIONS = 20;
const MAX_LISTED = 10;

export interface Message {
  text: string;
  blocks: Block[];
}

/** A message is for one reviewer, or for the members of a room whom it mentions. */
export type Readers = { reviewer: string } | { userIds: string[] };

/** Slack writes it in each reader's own time zone. */
export function localTime(time: string): string {
  return `<!date^${Math.floor(Date.parse(time) / 1000)}^{date_short_pretty} at {time}|${words.timeInUtc(time)}>`;
}

export function mentions(userIds: string[]): string {
  return userIds
    .slice(0, MAX_MENTIONS)
    .map((id) => `<@${id}>`)
    .join(" ");
}

export function ownMarkup(text: string): Block {
  return { type: "context", elements: [{ type: "mrkdwn", text, verbatim: true }] };
}

export function detailBlocks(view: EscalationView): Block[] {
  const fields = words.detailsOf(view).map(({ label, text }) => plain(`${label}: ${cutToBytes(text, DETAIL_BYTES)}`));
  return fields.length > 0 ? [{ type: "section", fields }] : [];
}

export function pageButton({ escalation }: EscalationView): types.Button {
  return button("page", "Open the page", { url: escalation.url });
}

function buttonsFor(view: EscalationView, reviewer: string | undefined, whole: boolean): types.Button[] {
  const value = JSON.stringify(shownOf(view));
  const choices = offeredChoices(view, reviewer, whole);
  const having = (disposition: Choice["disposition"]): Choice[] =>
    choices.filter((choice) => choice.disposition === disposition);
  const voting = (style?: "primary" | "danger") => (choice: Choice) =>
    button(`vote:${choice.key}`, choice.label, { value, style });
  // Beside an action, `stop` is rare and drastic, so it takes a second step.
  const answers = having("answer").filter(({ option }) => option !== "stop" || !view.escalation.report.action);
  const approvals = reviewer && hasApproved(view, reviewer) ? [] : having("approve");
  if (view.masked) {
    const page: types.Button = { ...pageButton(view), style: "primary" };
    return [page, ...having("reject").map(voting("danger")), button("review", "Comment or more…", { value })];
  }
  return [
    ...(whole ? [] : [button("review", "Read it whole", { value, style: "primary" })]),
    ...approvals.map(voting("primary")),
    ...(approvals.length > 0 && offerOf(view) ? [button("standing", "Allow calls like this…", { value })] : []),
    ...having("narrow").map(() => button("narrow", "Narrow…", { value })),
    ...(answers.length <= MAX_ANSWER_BUTTONS ? answers.map(voting()) : []),
    ...having("reject").map(voting("danger")),
    ...(whole ? [button("review", "Comment or more…", { value })] : []),
    pageButton(view),
  ];
}

/** Shows an escalation as it stands, both for the first post and for every rewrite of it. */
export function escalationMessage(view: EscalationView, readers: Readers): Message {
  const headline = words.headlineOf(view);
  const ending = words.endingOf(view);
  const subject = subjectBlocks(view, SUBJECT_BYTES);
  const top: Block[] = [{ type: "header", text: plain(headline, 150) }];
  const middle = [...detailBlocks(view), ...subject.blocks, ...quotes(effectsOf(view), REASONS_BYTES)];
  if (ending) {
    const given = givenText(view);
    const outcome = [
      section(ending),
      ...(given ? [context(given)] : []),
      ...quotes(words.commentOf(view), QUOTE_BYTES),
      ...(view.lapsedFor ? [section(words.NOTHING_RAN)] : []),
    ];
    return {
      text: escaped(`${ending}. ${headline}`),
      blocks: [...top, ...outcome, ...middle, { type: "actions", elements: [pageButton(view)] }],
    };
  }
  const voteSummary = words.voteSummaryOf(view).join(". ");
  const asked = "userIds" in readers && readers.userIds.length > 0 ? `For ${mentions(readers.userIds)}. ` : "";
  const reasons = { label: "Why you are asked", text: words.reasonsOf(view).join("\n") };
  const claims = view.escalation.report.claims.length;
  return {
    text: escaped(headline),
    blocks: [
      ...top,
      ...middle,
      ...(view.masked ? [section(words.MASKED)] : []),
      ...quotes(originsOf(view, MAX_ORIGINS), REASONS_BYTES),
      ...quotes(reasons.text ? [reasons] : [], REASONS_BYTES),
      ...quotes(words.agentTextOf(view), QUOTE_BYTES),
      ...(claims > 0
        ? [context(`It rests on ${claims} ${claims === 1 ? "claim" : "claims"}. The page has the sources.`)]
        : []),
      ...(voteSummary ? [context(cutToBytes(voteSummary, QUOTE_BYTES))] : []),
      {
        type: "actions",
        elements: buttonsFor(view, "reviewer" in readers ? readers.reviewer : undefined, subject.whole),
      },
      ownMarkup(`${asked}Expires ${localTime(view.routing.expiresAt)}. ${view.escalation.id}`),
    ],
  };
}

/** Makes a short message about an escalation, with buttons that lead back to it. */
export function replyMessage(view: EscalationView, reply: string, markup?: string): Message {
  const text = `${words.headlineOf(view)}. ${reply}`;
  const review = button("review", "Review", { value: JSON.stringify(shownOf(view)) });
  const buttons: Block = { type: "actions", elements: [review, pageButton(view)] };
  return { text: escaped(text), blocks: [section(text), ...(markup ? [ownMarkup(markup)] : []), buttons] };
}

/** A digest is never rewritten, so it has no vote buttons. Each button opens its escalation as it then stands. */
export function digestMessage({ total, listed }: Digest, inboxUrl: string): Message {
  const title = words.digestTitle(total);
  const rows = listed.slice(0, MAX_LISTED).map(
    ({ id, headline }): Block => ({
      type: "section",
      text: plain(cutToBytes(headline, QUOTE_BYTES)),
      accessory: button("review", "Review", { value: JSON.stringify({ id }) }),
    }),
  );
  return {
    text: title,
    blocks: [
      { type: "header", text: plain(title) },
      context(`Requests are arriving quickly, so they are gathered here. These ${rows.length} were the most urgent.`),
      ...rows,
      { type: "actions", elements: [button("page", "Open the inbox", { url: inboxUrl })] },
    ],
  };
}
