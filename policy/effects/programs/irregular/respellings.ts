import type { Word } from "../types.js";
import { expands, isLiteral } from "../words.js";

/** In `tar czf out.tgz src`, the letters are options, and their values follow in the same order. */
function tarWithDashes(words: Word[]): Word[] {
  const [first, ...rest] = words;
  if (!first || !isLiteral(first) || !/^[a-zA-Z]{1,30}$/.test(first.text)) return words;
  return [...takeValues(first.text, "bfgCFHIKLNTVX", rest), ...rest];
}

/** In a bundle such as `-Lo 2 out`, tree takes each value from the words that follow. */
function treeWithoutBundles(words: Word[]): Word[] {
  const rest = [...words];
  const spelt: Word[] = [];
  for (let word = rest.shift(); word; word = rest.shift()) {
    const letters = isLiteral(word) ? /^-([a-zA-Z]+)$/.exec(word.text)?.[1] : undefined;
    spelt.push(...(letters ? takeValues(letters, "LPIHTo", rest) : [word]));
  }
  return spelt;
}

function takeValues(letters: string, withValue: string, rest: Word[]): Word[] {
  return [...letters].flatMap((letter) => [
    { text: `-${letter}` },
    ...rest.splice(0, withValue.includes(letter) ? 1 : 0),
  ]);
}

/** BSD's sed takes an empty word after -i to mean no backup. */
function sedWithoutEmptySuffix(words: Word[]): Word[] {
  return words.filter(
    (word, at) => !(word.text === "" && isLiteral(word) && /^-[nEr]*i$/.test(words[at - 1]?.text ?? "")),
  );
}

/** Bash's `%n` assigns to a variable, as the option -v does. */
function printfWithAssignment(words: Word[]): Word[] {
  const format = words[words[0]?.text === "--" ? 1 : 0]?.text ?? "";
  return /%[-+ #'\d.*hjlLtz]*n/.test(format.replaceAll("%%", "")) ? [{ text: "-v" }, ...words] : words;
}

/** An unknown word may be `-v`, which can run a command, but not where the other words make it a plain operand. */
function testWithoutValues(words: Word[]): Word[] {
  const shape = words.map((word) => (isLiteral(word) ? word.text : expands(word) ? "* *" : "?")).join(" ");
  const isPlain = /^(! )?(\?|-[defLnrswxz] \?|[^\s*]* (==?|!=) [^\s*]*)( \])?$/.test(shape);
  return isPlain ? words.filter(isLiteral) : words;
}

/** Spellings that an entry can't describe, rewritten to ones that it can. */
export const RESPELLINGS = new Map([
  ["tar", tarWithDashes],
  ["printf", printfWithAssignment],
  ["test", testWithoutValues],
  ["[", testWithoutValues],
  ["tree", treeWithoutBundles],
  ["sed", sedWithoutEmptySuffix],
  [
    "cargo",
    (words: Word[]) => (/^\+(stable|beta|nightly|[\d.]+)$/.test(words[0]?.text ?? "") ? words.slice(1) : words),
  ],
]);
