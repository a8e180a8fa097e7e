/** Marks and invisible characters are part of a word, so that they can't end one where a reader sees no end. */
const WORD = String.raw`[\p{L}\p{N}\p{M}\p{Cf}_]`;

/** These continue an address, a path or a number if more of it follows, and otherwise are punctuation. */
const JOINS_LEFT = new RegExp(`(?:${WORD}|[/\\\\.~]|${WORD}[-+@'’%=?&#!$*。．]+)$`, "u");
const JOINS_RIGHT = new RegExp(`^(?:[-+@.:%=?&#~!$*。．]*(?:${WORD}|/|\\\\(?![nrt]))|@)`, "u");
const NUMBER_GOES_ON_LEFT = /(?:\d[,:]|-)\d$/;
const NUMBER_GOES_ON_RIGHT = /^\d,\d/;

/** Inside a URL, commas and brackets separate nothing. */
const INSIDE_URL = /\w\.\w+\/[^\s\0"<>\]]*$/;
const URL_GOES_ON = /^[,;()']+[\p{L}\p{N}]/u;

const GROUPED_IBAN =
  /\b(?:[A-Z]{2}\d{2}(?:\s[A-Z0-9]{4}\b){1,7}|[a-z]{2}\d{2}\s[a-z0-9]{4}(?:\s(?![a-z]{4})[a-z0-9]{4}\b){1,6})(?:\s(?=[A-Z]{0,2}\d)[A-Z0-9]{1,3}\b)?/g;

/** The agent chooses its secret arguments, so a mask may hide the rest of a longer value. */
const MASK_BEFORE = /\[(?:secret|masked)\][^\s\0]*[^\S\n]?$/;
const MASK_AFTER = /^[^\S\n]?[^\s\0]*\[(?:secret|masked)\]/;

const NEARBY_CHARACTERS = 48;

/** Tells whether this stretch of the text stands by itself, and is no part of a longer word, address, path or number. */
export function isWhole(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - NEARBY_CHARACTERS), start);
  const [found, after] = [text.slice(start, end), text.slice(end, end + NEARBY_CHARACTERS)];
  if (JOINS_LEFT.test(before) || JOINS_RIGHT.test(after)) return false;
  if (MASK_BEFORE.test(before) || MASK_AFTER.test(after)) return false;
  if (NUMBER_GOES_ON_LEFT.test(before + found[0]) || NUMBER_GOES_ON_RIGHT.test(found.at(-1) + after)) return false;
  if (INSIDE_URL.test(before) || (found.includes("/") && URL_GOES_ON.test(after))) return false;
  const [from, to] = [before.length, before.length + found.length];
  return [...(before + found + after).replaceAll("\n", "\0").matchAll(GROUPED_IBAN)].every(({ index, 0: iban }) => {
    const ibanEnd = index + iban.length;
    return ibanEnd <= from || index >= to || (index >= from && ibanEnd <= to);
  });
}
