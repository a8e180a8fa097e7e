import { timeInUtc } from "../../wording.js";
import type { MailContent } from "./content.js";

/** Each line of quoted text is marked, so that an agent can't write one that passes for the bus's own. */
function section(label: string, text: string, mark: string): string {
  return `${label}:\n${text.replace(/^/gm, mark)}`;
}

export function textOf(mail: MailContent): string {
  const {
    details = [],
    button,
    findings = [],
    action,
    reasons = [],
    quotes = [],
    list = [],
    unlisted,
    commands,
  } = mail;
  const paragraphs = [
    `${mail.status}\n${mail.title}`,
    mail.lead,
    // This comes before any text of the agent's, so that the first link in a message is always ours.
    `${button.label}:\n${button.url}`,
    details.map(({ label, text }) => `${label}: ${text}`).join("\n"),
    ...findings.map(({ label, text }) => section(label, text, "| ")),
    ...(action?.parts ?? []).map(({ label, text }) => section(label, text, "    ")),
    action?.warning,
    reasons.length > 0 && section("Why you are asked", reasons.join("\n"), "- "),
    ...quotes.map(({ label, text }) => section(label, text, "| ")),
    ...list.map(({ headline, expiresAt, url }) => `${headline}\n  until ${timeInUtc(expiresAt)}: ${url}`),
    unlisted && `And ${unlisted} more.`,
    commands && section("From a terminal", commands.join("\n"), "    "),
    mail.footer,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}
