import type { types } from "@slack/bolt";
import { shortened } from "../../../../schemas/visible.js";
import type { LabelledText } from "../../wording.js";

// Slack reads mentions and links in `mrkdwn`. Whatever is not the bus's own goes in `plain_text` or `rich_text`.

export type Block = types.KnownBlock;

export const MAX_LABEL_CHARACTERS = 75;

/** A block holds 3,000 UTF-16 units at most, and a code point takes up to two. */
const PIECES = /.{1,1450}/gsu;

/** Counts the bytes that text takes in a request, which is what Slack's limits on a whole message or view appear to count. */
export function jsonBytes(text: string): number {
  return Buffer.byteLength(JSON.stringify(text));
}

export function cutToBytes(text: string, maxBytes: number): string {
  const start = shortened(text, maxBytes);
  const bytes = jsonBytes(start);
  return bytes <= maxBytes + 4
    ? start
    : cutToBytes(shortened(start, Math.floor((start.length * maxBytes) / bytes)), maxBytes);
}

export function plain(text: string, max = 3000): types.PlainTextElement {
  return { type: "plain_text", text: shortened(text, max), emoji: false };
}

export function section(text: string): Block {
  return { type: "section", text: plain(text) };
}

export function context(text: string): Block {
  return { type: "context", elements: [plain(text, 2000)] };
}

/** Puts the whole text under its label, in as many blocks as it takes. */
export function labelled({ label, text }: LabelledText, style: "rich_text_preformatted" | "rich_text_quote"): Block[] {
  const heading: types.RichTextSection = {
    type: "rich_text_section",
    elements: [{ type: "text", text: label, style: { bold: true } }],
  };
  const pieces = text.length <= 2900 ? [text] : (text.match(PIECES) ?? []);
  return pieces.map((piece, index) => ({
    type: "rich_text",
    elements: [...(index === 0 ? [heading] : []), { type: style, elements: [{ type: "text", text: piece }] }],
  }));
}

export function quotes(parts: LabelledText[], maxBytes: number): Block[] {
  return parts.flatMap(({ label, text }) => labelled({ label, text: cutToBytes(text, maxBytes) }, "rich_text_quote"));
}

export function button(actionId: string, label: string, more: Partial<types.Button>): types.Button {
  return { type: "button", action_id: actionId, text: plain(label, MAX_LABEL_CHARACTERS), ...more };
}

/** Slack always reads a message's `text` as markup. It is the field that a phone's notification shows. */
export function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
