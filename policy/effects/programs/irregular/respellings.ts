import type { Word } from "../types.js";
import { isLiteral } from "../words.js";

/** In `tar czf out.tgz src`, the letters are options, and their values follow in the same order. */
function tarWithDashes(words: Word[]): Word[] {
  const [first, ...rest] = words;
  if (!first || !isLiteral(first) || !/^[a-zA-Z]{1,30}$/.test(first.text)) return words;
  const options = [...first.text].flatMap((letter) => [
    { text: `-${letter}` },
    ...rest.splice(0, "bfgCFHIKLNTVX".includes(letter) ? 1 : 0),
  ]);
  return [...options, ...rest];
}

/** BSD's sed takes an empty word after -i to mean no backup. */
function sedWithoutEmptySuffix(words: Word[]): Word[] {
  return words.filter(
    (word, at) => !(word.text === "" && isLiteral(word) && /^-[nEr]*i$/.test(words[at - 1]?.text ?? "")),
  );
}

/** Older spellings that an entry can't describe, rewritten to ones that it can. */
export const RESPELLINGS = new Map([
  ["tar", tarWithDashes],
  ["sed", sedWithoutEmptySuffix],
  [
    "cargo",
    (words: Word[]) => (/^\+(stable|beta|nightly|[\d.]+)$/.test(words[0]?.text ?? "") ? words.slice(1) : words),
  ],
]);
