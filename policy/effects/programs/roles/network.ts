import { each, type Reading, type Role } from "../reading.js";
import type { Word } from "../types.js";
import { quote, sliceWord } from "../words.js";

// These are stricter than a URL parser, since programs disagree about odd spellings and curl expands braces.
const AUTHORITY = String.raw`(?:[\w.%:~+-]*@)?([a-z0-9][a-z0-9_.-]*|\[[0-9a-f:]+\])`;
const WEB_URL = new RegExp(String.raw`^(https?://)?${AUTHORITY}(?::\d+)?(?:[/?#]|$)`, "i");
const GIT_URL = new RegExp(String.raw`^(?:https?|ssh|git)://${AUTHORITY}(?::\d+)?/|^${AUTHORITY}:(?![:/])`, "i");
/** Without a scheme, curl picks another protocol for hosts that start like this. */
const OTHER_PROTOCOL = /^(ftp|dict|ldap|imap|smtp|pop3)\./i;

function url(word: Word, reading: Reading): void {
  const [start = "", scheme, host] = WEB_URL.exec(word.text) ?? [];
  const hostIsWhole = !word.beneath && (!word.unknown || /[/?#]$/.test(start));
  if (host && hostIsWhole && (scheme || !OTHER_PROTOCOL.test(host))) {
    reading.add({ effect: "fetch", host: host.toLowerCase() });
    return;
  }
  if (/^file:\/\/\//i.test(word.text)) reading.touch("read", sliceWord(word, "file://".length));
  reading.unknown(`${quote(word)} isn't a plain web address`);
}

function remote(word: Word, reading: Reading): void {
  const match = GIT_URL.exec(word.text);
  const host = match?.[1] ?? match?.[2];
  if (word.unknown) reading.unknown("the remote isn't known");
  else if (host) reading.add({ effect: "fetch", host: host.toLowerCase() });
  else if (/^\w[\w.-]*$/.test(word.text)) reading.add({ effect: "fetch" });
  else reading.unknown(`${quote(word)} is neither a remote's name nor a network address`);
}

/** A field turns `gh api` into a POST, unless the method is given as GET. */
function ghField(word: Word, reading: Reading): void {
  const file = word.text.indexOf("=@");
  if (file >= 0) reading.touch("read", sliceWord(word, file + 2));
  if (file >= 0 || !reading.parsed.has("-X")) reading.add({ effect: "send" });
}

function onHosts(effect: "fetch" | "send"): Role {
  return (words, reading) => {
    if (words.length === 0) reading.add({ effect });
    for (const word of words) {
      const host = word.unknown ? undefined : WEB_URL.exec(word.text)?.[2];
      if (host) reading.add({ effect, host: host.toLowerCase() });
      else reading.unknown(`${quote(word)} isn't a plain host name`);
    }
  };
}

export const NETWORK_ROLES = {
  fetch: onHosts("fetch"),
  send: onHosts("send"),
  url: each(url),
  remote: each(remote),
  "gh-field": each(ghField),
} satisfies Record<string, Role>;
