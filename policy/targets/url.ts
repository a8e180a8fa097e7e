import { posix } from "node:path";
import { domainToUnicode } from "node:url";
import { folded, percentDecoded, startsAtBoundary } from "./spelling.js";

/** Browsers, curl and Python all split this form in the same place. The group is the host. */
const STRICT_URL =
  /^[a-z][a-z\d+.-]*:\/\/(?:[\w.~%!$&'()*+,;=:-]*@)?([\p{L}\p{M}\p{N}_.-]+|\[[\da-f:.]+\])(?::\d*)?(?:\/[^\\?#\p{Cc}]*)?(?:[?#]\P{Cc}*)?$/iu;
const LOOSE_URL = /^([a-z][a-z\d+.-]*):[\\/]*([^/?#]*)(.*)$/is;
const MAX_AUTHORITY_CHARACTERS = 1024;
const MAX_POSSIBLE_HOSTS = 8;

/** Reads the URL as a browser does, without its user and password. */
export function parsedUrl(text: string): URL | undefined {
  let url: URL;
  try {
    url = new URL(text);
  } catch {
    // URL.canParse is not used, because in Node 20 it starts to refuse hosts such as "ü" once it has been optimized.
    return undefined;
  }
  if (!url.hostname) return undefined;
  url.username = "";
  url.password = "";
  url.hostname = url.hostname.toLowerCase().replace(/\.$/, "");
  return url;
}

/** Returns the URL only if every common parser finds the same host in it. */
export function certainUrl(text: string): URL | undefined {
  const host = STRICT_URL.exec(text)?.[1]?.toLowerCase().replace(/\.$/, "");
  const url = host === undefined ? undefined : parsedUrl(text);
  if (!host || !url) return undefined;
  if (host === url.hostname || host.startsWith("[")) return url;
  // The two standards for international names send these letters to different domains.
  return host === domainToUnicode(url.hostname) && !/[ßς]/.test(host) ? url : undefined;
}

/** Lists every URL that some parser may read in the text. It is undefined if there are too many to compare. */
export function possibleUrls(text: string): URL[] | undefined {
  const certain = certainUrl(text);
  if (certain) return [certain];
  const [, scheme, authority = "", rest] = LOOSE_URL.exec(text.replace(/\p{Cc}/gu, "").trim()) ?? [];
  // Tools such as curl supply a missing scheme.
  const readings = text.includes("://") ? [text] : [text, `http://${text}`, `https://${text}`];
  if (scheme && (text.includes("://") || /^(https?|wss?|ftp)$/i.test(scheme))) {
    const hosts = folded(percentDecoded(authority)).split(/[@\\\s;,{}/?#]+/);
    if (hosts.length > MAX_POSSIBLE_HOSTS || authority.length > MAX_AUTHORITY_CHARACTERS) return undefined;
    // Python finds a host even when the port after it is malformed.
    const withValidPorts = hosts.map((host) => host.replace(/^([^[:]*):(?!\d{1,5}$).*/, "$1"));
    readings.push(...withValidPorts.flatMap((host) => (host ? `${scheme}://${host}${rest}` : [])));
  }
  return readings.flatMap((reading) => parsedUrl(reading) ?? []);
}

/** Lists the spellings that a deny compares. A server may get the path with its ".." segments resolved or not. */
export function urlSpellings(text: string, urls: readonly URL[]): string[] {
  const path = LOOSE_URL.exec(text)?.[3] ?? "";
  const unresolved = urls.map(({ protocol, host }) => `${protocol}/${host}${path}`.toLowerCase());
  return [...urls.map(({ href }) => foldedUrl(href)), ...unresolved];
}

export function mayBeUnderUrl(prefix: string): (spellings: readonly string[] | undefined) => boolean {
  const start = foldedUrl(parsedUrl(prefix)?.href ?? prefix);
  return (spellings) => spellings?.some((spelling) => startsAtBoundary(spelling, start, "/?#;")) ?? true;
}

function foldedUrl(href: string): string {
  return posix.normalize(folded(percentDecoded(href)).replaceAll("\\", "/"));
}
