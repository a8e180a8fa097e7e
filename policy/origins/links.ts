import { isIPv4 } from "node:net";
import { parse } from "tldts";

/** These are on no public list, and yet a browser can open them. */
const PRIVATE_ENDINGS = /\.(?:example|test|invalid|localhost|local|internal|corp|lan)$/i;

const WORDS = /[^\s\0<>"`|{}]+/g;
const LINK_START =
  /(?<![a-z0-9+])(?<scheme>[a-z][a-z0-9+]{0,15}):\/\/|(?<![\p{L}\p{N}-])(?<host>[\p{L}\p{N}-]+(?:[.。][\p{L}\p{N}-]+)*)/giu;
const CLOSING = ".,;:!?)]'’”*_";

export function isHost(name: string): boolean {
  if (!/[.。]/.test(name)) return false;
  const { isIcann } = parse(name.replaceAll("。", "."), { validateHostname: false });
  return isIcann === true || isIPv4(name) || /^www\./i.test(name) || PRIVATE_ENDINGS.test(name);
}

/**
 * Lists the links in a text as they are written, with or without a scheme. It errs towards more: `notes.md` is a link,
 * as it is in a chat client. A mail address is none.
 */
export function linksIn(text: string): string[] {
  // In Markdown, a link's label and its address touch.
  const words = text.replaceAll("](", " ").match(WORDS) ?? [];
  return [...new Set(words.flatMap((word) => linkIn(word) ?? []))];
}

/** A link runs to the end of its word, so whatever is appended to a known link makes it another one. */
function linkIn(word: string): string | undefined {
  if (!/[.。:]/.test(word)) return undefined;
  for (const { index, groups, 0: found } of word.matchAll(LINK_START)) {
    const next = word[index + found.length] ?? "";
    const isInAddress = next === "@" || (word[index - 1] === "@" && !/[/?#:]/.test(next));
    if (groups?.scheme || (!isInAddress && isHost(found))) return withoutClosing(word.slice(index));
  }
  return undefined;
}

function withoutClosing(link: string): string {
  let end = link.length;
  while (CLOSING.includes(link.charAt(end - 1)) && end > 0) end -= 1;
  const closesItsOwnBracket = link[end] === ")" && link.lastIndexOf("(", end) > link.lastIndexOf(")", end - 1);
  return link.slice(0, closesItsOwnBracket ? end + 1 : end);
}
