import { shortened } from "../../../../schemas/visible.js";
import { actionPartsOf, effectsOf, lengthOf, originsOf } from "../../action-wording.js";
import { commandsFor } from "../../commands.js";
import type { Notice } from "../../notices.js";
import { mayApprove } from "../../progress.js";
import { givenText, offerText } from "../../standing.js";
import type { EscalationView } from "../../view.js";
import * as words from "../../wording.js";
import type { Digest } from "../channel.js";

/** Gmail clips a message at about 100 KB, and would hide the end of a longer action. */
const MAX_ACTION_CHARACTERS = 12_000;
const PREVIEW_CHARACTERS = 600;
const MAX_PREVIEWS = 4;
const MAX_QUOTE_CHARACTERS = 2000;
const MAX_REASONS = 10;
const MAX_ORIGINS = 5;

export type Tone = "waiting" | "good" | "bad" | "neutral";

/** A mail's content is written out once as text and once as HTML. */
export interface MailContent {
  subject: string;
  tone: Tone;
  status: string;
  title: string;
  lead?: string;
  details?: words.LabelledText[];
  button: { label: string; url: string };
  action?: { parts: words.LabelledText[]; warning?: string };
  /** These say what the action does and where its values came from, so they come before it. */
  findings?: words.LabelledText[];
  reasons?: string[];
  quotes?: words.LabelledText[];
  list?: Digest["listed"];
  unlisted?: number;
  commands?: string[];
  footer: string;
}

const SEE_WHAT_IS_KNOWN = "Its page says what is known. If that is still open, you can settle it there.";
const PERSONAL_LINK = "The link signs you in, so don't forward this message.";

function quoted(parts: words.LabelledText[]): words.LabelledText[] {
  return parts.map(({ label, text }) => ({ label, text: shortened(text, MAX_QUOTE_CHARACTERS) }));
}

function actionIn(view: EscalationView, label: string): MailContent["action"] {
  const parts = actionPartsOf(view, label);
  const length = lengthOf(parts);
  if (parts.length === 0) return undefined;
  if (length <= MAX_ACTION_CHARACTERS) return { parts };
  const warning = `This is only the start of ${length.toLocaleString("en")} characters. The page has all of it.`;
  const starts = parts.slice(0, MAX_PREVIEWS).map((part) => ({
    label: shortened(part.label, PREVIEW_CHARACTERS),
    text: shortened(part.text, PREVIEW_CHARACTERS),
  }));
  return { parts: starts, warning };
}

function about(view: EscalationView): Pick<MailContent, "subject" | "title"> {
  const { escalation, routing } = view;
  // Mailboxes thread by subject too, so it stays as first sent, and ends in part of the id to keep threads apart.
  return {
    subject: `${words.headlineOf({ escalation, routing, masked: false })} [${escalation.id.slice(0, 10)}]`,
    title: words.headlineOf(view),
  };
}

function pendingMail(reviewer: string, { kind, endsAt }: Notice, view: EscalationView, signInUrl: string): MailContent {
  const { escalation, routing } = view;
  const action = actionIn(view, escalation.confirms ? "The action" : "What would run");
  const { show, decide } = commandsFor(escalation, routing, "", reviewer);
  const deadline = `If nobody decides by ${words.timeInUtc(routing.expiresAt)}, ${escalation.confirms ? "the action stays held" : "it expires and nothing is granted"}.`;
  const handOver = endsAt && endsAt !== routing.expiresAt && `At ${words.timeInUtc(endsAt)} others will be asked too.`;
  const ownerWarning =
    action && !mayApprove(routing, reviewer) && "The agent acts for you, so you can reject this but not approve it.";
  const voteSummary = words.voteSummaryOf(view).join(". ");
  return {
    ...about(view),
    tone: "waiting",
    status:
      { reminder: "Still waiting for you", narrowed: "Narrowed: approve again?" }[kind as string] ??
      "Your decision is needed",
    lead: [
      kind === "narrowed" && words.clearedText(view),
      ownerWarning,
      view.masked && words.MASKED,
      !ownerWarning && offerText(view),
      handOver,
      deadline,
    ]
      .filter(Boolean)
      .join(" "),
    details: [...words.detailsOf(view), ...(voteSummary ? [{ label: "So far", text: voteSummary }] : [])],
    button: { label: view.masked ? "Open the full page" : "Review and decide", url: signInUrl },
    findings: [...originsOf(view, MAX_ORIGINS), ...effectsOf(view)],
    action,
    reasons: words.reasonsOf(view).slice(0, MAX_REASONS),
    quotes: quoted([...words.questionOf(view), ...words.evidenceOf(view), ...words.agentTextOf(view)]),
    commands: view.masked || action?.warning ? [show] : [show, decide],
    footer: `${PERSONAL_LINK} Opening it decides nothing, and nor does a reply.`,
  };
}

function closingMail(view: EscalationView, lapsed: boolean): MailContent {
  const status = view.ending?.status;
  const granted = status === "approved" || status === "narrowed";
  const decided = [
    granted ? "The agent may run this once." : "Nothing was granted.",
    givenText(view),
    "No more is needed from you.",
  ]
    .filter(Boolean)
    .join(" ");
  return {
    ...about(view),
    tone: lapsed || status === "rejected" ? "bad" : granted ? "good" : "neutral",
    status: lapsed ? "Nothing ran" : (words.endingOf(view) ?? ""),
    lead: lapsed ? words.NOTHING_RAN : view.escalation.confirms ? SEE_WHAT_IS_KNOWN : decided,
    details: words.detailsOf(view),
    button: { label: "See the record", url: view.escalation.url },
    action: granted || lapsed ? actionIn(view, "What was approved") : undefined,
    quotes: quoted(words.commentOf(view)),
    footer: view.escalation.id,
  };
}

export function escalationMail(reviewer: string, notice: Notice, view: EscalationView, signInUrl: string): MailContent {
  const closes = notice.kind === "ended" || notice.kind === "lapsed";
  return closes ? closingMail(view, notice.kind === "lapsed") : pendingMail(reviewer, notice, view, signInUrl);
}

export function digestMail({ total, listed }: Digest, signInUrl: string): MailContent {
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

export function signInMail(reviewer: string, signInUrl: string, expiresAt: string): MailContent {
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

export function testMail(reviewer: string, publicUrl: string): MailContent {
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
