import type { types } from "@slack/bolt";
import type { Digest } from "../channel.js";
import { hasApproved } from "../progress.js";
import type { Matter } from "../view.js";
import * as words from "../wording.js";
import { type Block, button, context, escaped, fitted, plain, quotes, section } from "./blocks.js";
import { type Choice, offeredChoices, shownOf, subjectBlocks } from "./choices.js";

// Slack refuses a message whose blocks pass about 13,000 characters in all, so each part here has a share of that.
const SUBJECT_BYTES = 2500;
const PARTICULAR_BYTES = 200;
const REASONS_BYTES = 600;
const QUOTE_BYTES = 400;
const MAX_ANSWER_BUTTONS = 4;
const MAX_MENTIONS = 20;
const MAX_LISTED = 10;

export interface Message {
  text: string;
  blocks: Block[];
}

/** Who a message is for: one reviewer, or the members of a channel who are to be mentioned. */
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

export function particularBlocks(matter: Matter): Block[] {
  const fields = words
    .particularsOf(matter)
    .map(({ label, text }) => plain(`${label}: ${fitted(text, PARTICULAR_BYTES)}`));
  return fields.length > 0 ? [{ type: "section", fields }] : [];
}

export function pageButton({ escalation }: Matter): types.Button {
  return button("page", "Open the page", { url: escalation.url });
}

function buttonsFor(matter: Matter, reviewer: string | undefined, whole: boolean): types.Button[] {
  const value = JSON.stringify(shownOf(matter));
  const choices = offeredChoices(matter, reviewer, whole);
  const having = (disposition: Choice["disposition"]): Choice[] =>
    choices.filter((choice) => choice.disposition === disposition);
  const voting = (style?: "primary" | "danger") => (choice: Choice) =>
    button(`vote:${choice.key}`, choice.label, { value, style });
  // Beside an action, `stop` is rare and drastic, so it takes a second step.
  const answers = having("answer").filter(({ option }) => option !== "stop" || !matter.escalation.report.action);
  if (matter.masked) {
    const page: types.Button = { ...pageButton(matter), style: "primary" };
    return [page, ...having("reject").map(voting("danger")), button("review", "Comment or more…", { value })];
  }
  return [
    ...(whole ? [] : [button("review", "Read it whole", { value, style: "primary" })]),
    ...(reviewer && hasApproved(matter, reviewer) ? [] : having("approve").map(voting("primary"))),
    ...having("narrow").map(() => button("narrow", "Narrow…", { value })),
    ...(answers.length <= MAX_ANSWER_BUTTONS ? answers.map(voting()) : []),
    ...having("reject").map(voting("danger")),
    ...(whole ? [button("review", "Comment or more…", { value })] : []),
    pageButton(matter),
  ];
}

/** An escalation as it stands. The same function makes the first post and every rewrite of it. */
export function escalationMessage(matter: Matter, readers: Readers): Message {
  const headline = words.headlineOf(matter);
  const ending = words.endingOf(matter);
  const subject = subjectBlocks(matter, SUBJECT_BYTES);
  const top: Block[] = [{ type: "header", text: plain(headline, 150) }];
  const middle = [...particularBlocks(matter), ...subject.blocks];
  if (ending) {
    const outcome = [
      section(ending),
      ...quotes(words.commentOf(matter), QUOTE_BYTES),
      ...(matter.lapsedFor ? [section(words.NOTHING_RAN)] : []),
    ];
    return {
      text: escaped(`${ending}. ${headline}`),
      blocks: [...top, ...outcome, ...middle, { type: "actions", elements: [pageButton(matter)] }],
    };
  }
  const tally = words.tallyOf(matter).join(". ");
  const asked = "userIds" in readers && readers.userIds.length > 0 ? `For ${mentions(readers.userIds)}. ` : "";
  const reasons = { label: "Why you are asked", text: words.reasonsOf(matter).join("\n") };
  const claims = matter.escalation.report.claims.length;
  return {
    text: escaped(headline),
    blocks: [
      ...top,
      ...middle,
      ...(matter.masked ? [section(words.MASKED)] : []),
      ...quotes(reasons.text ? [reasons] : [], REASONS_BYTES),
      ...quotes(words.agentTextOf(matter), QUOTE_BYTES),
      ...(claims > 0
        ? [context(`It rests on ${claims} ${claims === 1 ? "claim" : "claims"}. The page has the sources.`)]
        : []),
      ...(tally ? [context(fitted(tally, QUOTE_BYTES))] : []),
      {
        type: "actions",
        elements: buttonsFor(matter, "reviewer" in readers ? readers.reviewer : undefined, subject.whole),
      },
      ownMarkup(`${asked}Expires ${localTime(matter.routing.expiresAt)}. ${matter.escalation.id}`),
    ],
  };
}

/** A short message about an escalation, with a way back to it. */
export function remarkMessage(matter: Matter, remark: string, markup?: string): Message {
  const text = `${words.headlineOf(matter)}. ${remark}`;
  const review = button("review", "Review", { value: JSON.stringify(shownOf(matter)) });
  const buttons: Block = { type: "actions", elements: [review, pageButton(matter)] };
  return { text: escaped(text), blocks: [section(text), ...(markup ? [ownMarkup(markup)] : []), buttons] };
}

/** It is never rewritten, so it has no vote buttons: each opens the escalation as it then stands. */
export function digestMessage({ total, listed }: Digest, inboxUrl: string): Message {
  const title = words.digestTitle(total);
  const rows = listed.slice(0, MAX_LISTED).map(
    ({ id, headline }): Block => ({
      type: "section",
      text: plain(fitted(headline, QUOTE_BYTES)),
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
