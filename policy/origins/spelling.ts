/** This holds regex sources, one for each character, so that a search can begin with the first few alone. */
export interface Spelling {
  before: string;
  characters: string[];
  after: string;
}

const IBAN = /^[A-Za-z]{2}\d{2}[A-Za-z0-9]{11,30}$/;
const GROUPED_ACCOUNT = /^[A-Z]{2}\d{2}[A-Z0-9]{4,30}$/;
const SPACES = /[ \u00a0\u202f]/g;
const HOST = String.raw`[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)+`;
const MAIL_ADDRESS = new RegExp(`^([^\\s@/]+@)(${HOST})$`, "u");
const LINK = new RegExp(`^(https?://)?(${HOST}(?::\\d+)?)([/?#]\\S*)?$`, "iu");

function exactly(text: string): string[] {
  return [...text].map((character) => character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"));
}

/** Only ASCII letters fold. The `i` flag would also take the Kelvin sign for a K. */
function inAnyCase(text: string): string[] {
  return exactly(text).map((each) => (/^[A-Za-z]$/.test(each) ? `[${each.toLowerCase()}${each.toUpperCase()}]` : each));
}

/**
 * Gives the spellings that certainly mean this value. `isHost` tells a host from a file name such as `notes.txt`,
 * whose case matters.
 */
export function spellingOf(value: string, isHost: (name: string) => boolean): Spelling {
  const compact = value.replace(SPACES, "");
  if (IBAN.test(compact) || GROUPED_ACCOUNT.test(compact)) {
    const characters = inAnyCase(compact).map((each, index) => (index === 0 ? each : `${SPACES.source}?${each}`));
    return { before: "", characters, after: "" };
  }
  const [, mailbox, domain] = MAIL_ADDRESS.exec(value) ?? [];
  if (mailbox && domain) return { before: "", characters: [...exactly(mailbox), ...inAnyCase(domain)], after: "" };
  const [, scheme, host, rest = ""] = LINK.exec(value) ?? [];
  if (!host || !(scheme || isHost(host.replace(/:\d+$/, ""))))
    return { before: "", characters: exactly(value), after: "" };
  // One side may leave the scheme out, but http and https are different places.
  const schemes = scheme ? inAnyCase(scheme).join("") : `${inAnyCase("http").join("")}[sS]?://`;
  const path = rest === "/" ? "" : rest;
  return { before: `(?:${schemes})?`, characters: [...inAnyCase(host), ...exactly(path)], after: path ? "" : "/?" };
}

/** Drops all that a tool might change when it gives a value back: the scheme, case, spacing and punctuation. */
export function roughly(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/https?:\/\//g, " ")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
