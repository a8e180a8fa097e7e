import { shortened } from "../../../schemas/visible.js";
import type { Digest } from "../channel.js";
import { commandsFor } from "../commands.js";
import type { Notice } from "../notices.js";
import { mayApprove } from "../progress.js";
import type { Matter } from "../view.js";
import * as words from "../wording.js";

/** Gmail clips a message at about 100 KB, and would hide the end of a longer action. */
const MAX_ACTION_CHARACTERS = 12_000;
const PREVIEW_CHARACTERS = 600;
const MAX_PASSAGE_CHARACTERS = 2000;
const MAX_REASONS = 10;

export type Tone = "waiting" | "good" | "bad" | "neutral";

/** A mail's content, which is written out once as text and once as HTML. */
export interface Letter {
  subject: string;
  tone: Tone;
  status: string;
  title: string;
  lead?: string;
  particulars?: words.Passage[];
  button: { label: string; url: string };
  action?: words.Passage & { warning?: string };
  reasons?: string[];
  quotes?: words.Passage[];
  list?: Digest["listed"];
  unlisted?: number;
  commands?: string[];
  footer: string;
}

const PERSONAL_LINK = "The link signs you in, so don't forward this message.";

function quoted(passages: words.Passage[]): words.Passage[] {
  return passages.map(({ label, text }) => ({ label, text: shortened(text, MAX_PASSAGE_CHARACTERS) }));
}

function actionIn(matter: Matter, label: string): Letter["action"] {
  const text = words.actionTextOf(matter);
  if (text === undefined) return undefined;
  if (text.length <= MAX_ACTION_CHARACTERS) return { label, text };
  const warning = `This is only the start of ${text.length.toLocaleString("en")} characters. The page has all of it.`;
  return { label, text: shortened(text, PREVIEW_CHARACTERS), warning };
}

function about(matter: Matter): Pick<Letter, "subject" | "title"> {
  const { escalation, routing } = matter;
  // Mailboxes thread by subject too, so it stays as first sent and ends in a mark that sets it apart.
  return {
    subject: `${words.headlineOf({ escalation, routing, masked: false })} [${escalation.id.slice(0, 10)}]`,
    title: words.headlineOf(matter),
  };
}

function openLetter(reviewer: string, { kind, endsAt }: Notice, matter: Matter, signInUrl: string): Letter {
  const { escalation, routing } = matter;
  const action = actionIn(matter, escalation.confirms ? "The action" : "What would run");
  const { show, decide } = commandsFor(escalation, routing, "", reviewer);
  const deadline = `If nobody decides by ${words.timeInUtc(routing.expiresAt)}, it expires and nothing is granted.`;
  const handOver = endsAt && endsAt !== routing.expiresAt && `At ${words.timeInUtc(endsAt)} others will be asked too.`;
  const barred =
    action && !mayApprove(routing, reviewer) && "The agent acts for you, so you can reject this but not approve it.";
  const tally = words.tallyOf(matter).join(". ");
  return {
    ...about(matter),
    tone: "waiting",
    status:
      { reminder: "Still waiting for you", narrowed: "Narrowed: approve again?" }[kind as string] ??
      "Your decision is needed",
    lead: [kind === "narrowed" && words.clearedText(matter), barred, matter.masked && words.MASKED, handOver, deadline]
      .filter(Boolean)
      .join(" "),
    particulars: [...words.particularsOf(matter), ...(tally ? [{ label: "So far", text: tally }] : [])],
    button: { label: matter.masked ? "Open the full page" : "Review and decide", url: signInUrl },
    action,
    reasons: words.reasonsOf(matter).slice(0, MAX_REASONS),
    quotes: quoted([...words.questionOf(matter), ...words.evidenceOf(matter), ...words.agentTextOf(matter)]),
    commands: matter.masked || action?.warning ? [show] : [show, decide],
    footer: `${PERSONAL_LINK} Opening it decides nothing, and nor does a reply.`,
  };
}

function closingLetter(matter: Matter, lapsed: boolean): Letter {
  const status = matter.ending?.status;
  const granted = status === "approved" || status === "narrowed";
  return {
    ...about(matter),
    tone: lapsed || status === "rejected" ? "bad" : granted ? "good" : "neutral",
    status: lapsed ? "Nothing ran" : (words.endingOf(matter) ?? ""),
    lead: lapsed
      ? words.NOTHING_RAN
      : `${granted ? "The agent may run this once." : "Nothing was granted."} No more is needed from you.`,
    particulars: words.particularsOf(matter),
    button: { label: "See the record", url: matter.escalation.url },
    action: granted || lapsed ? actionIn(matter, "What was approved") : undefined,
    quotes: quoted(words.commentOf(matter)),
    footer: matter.escalation.id,
  };
}

export function letterFor(reviewer: string, notice: Notice, matter: Matter, signInUrl: string): Letter {
  const closes = notice.kind === "ended" || notice.kind === "lapsed";
  return closes ? closingLetter(matter, notice.kind === "lapsed") : openLetter(reviewer, notice, matter, signInUrl);
}

export function digestLetter({ total, listed }: Digest, signInUrl: string): Letter {
  const title = words.digestTitle(total);
  return {
    subject: title,
    tone: "waiting",
    status: "Digest",
    title,
    lead: "Requests are arriving quickly, so they are gathered here. The most urgent come first.",
    button: { label: "Open your inbox", url: signInUrl },
    list: listed,
    unlisted: total - listed.length,
    commands: ["escbus inbox"],
    footer: PERSONAL_LINK,
  };
}

export function signInLetter(reviewer: string, signInUrl: string, expiresAt: string): Letter {
  return {
    subject: "Your link to sign in",
    tone: "neutral",
    status: "Sign in",
    title: `Sign in as ${reviewer}`,
    lead: `The link works once, until ${words.timeInUtc(expiresAt)}.`,
    button: { label: "Sign in", url: signInUrl },
    footer: `${PERSONAL_LINK} If you did not ask for it, there is nothing to do.`,
  };
}

export function testLetter(reviewer: string, publicUrl: string): Letter {
  return {
    subject: "A test of your notifications",
    tone: "good",
    status: "Test",
    title: "Mail reaches you",
    lead: words.testText(reviewer),
    button: { label: "Check that the bus opens", url: publicUrl },
    footer: "An operator sent this with escbus notify test.",
  };
}
