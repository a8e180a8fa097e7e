import { Denial } from "./denial.js";

const MAX_CHARACTERS = 32_768;
const MAX_TOKENS = 6000;
const MAX_OPENERS = 128;
const MAX_REREAD_TOKENS = 20_000;
const TOKENS_PER_BRACKET = 4;
const CHARACTERS_PER_TOKEN = 16;

const TOKEN = /[\w./:@%+\u0080-\uffff-]+|[^ \t]/g;
const BRACKET = /[({[`>]/g;
const OPENER = /[$<>]\(|\$[{[]|<</g;

/** A substitution that holds only plain words ends at its bracket, wherever it stands. */
const FLAT_SUBSTITUTION = /\$\{\w+\}|\$\((?![\w ./=+%:|-]*case)[\w ./=+%:|-]*\)/g;
const QUOTED_TEXT = /'[^']*'|"(?:[^"\\$`]|\\[^$`])*"/y;
const HERE_DOCUMENT_START = /<< ?(['"])(\w+)\1((?:[\w ./>&|~-]|"[\w ./-]*")*)(?=\n)/y;

/** After this syntax, the parser is surely still outside every quote, bracket and comment. */
const SIMPLE_SYNTAX = new RegExp(
  String.raw`[^'"\\\x60$#<({[]+|\\.|\$\w+|<(?![<(\\])|${FLAT_SUBSTITUTION.source}|"(?:[^"\\$\x60]|\$\w)*"|#[\w .,:!/-]*\n`,
  "y",
);

export function tooComplex(limit: string): Denial {
  return new Denial("invalid_request", `The shell line has more than ${limit}. Split it into shorter calls.`);
}

/** Refuses, in linear time, a line that would be slow to parse. */
export function assertCheapToParse(source: string): void {
  if (source.length > MAX_CHARACTERS) throw tooComplex(`${MAX_CHARACTERS} characters`);
  const syntax = withoutQuotedText(source);
  const tokens = count(syntax, TOKEN) + (TOKENS_PER_BRACKET - 1) * count(syntax, BRACKET);
  if (tokens > MAX_TOKENS) throw tooComplex(`${MAX_TOKENS} words and symbols`);
  if (count(syntax, OPENER) > MAX_OPENERS) throw tooComplex(`${MAX_OPENERS} substitutions and here-documents`);
  // The parser may read the rest of the line again for each substitution that can hold another.
  const nesting = count(syntax.replace(FLAT_SUBSTITUTION, "_"), OPENER);
  if (nesting * (tokens + syntax.length / CHARACTERS_PER_TOKEN) > MAX_REREAD_TOKENS) {
    throw tooComplex(`${nesting - 1} substitutions and here-documents, which is too many for its length`);
  }
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/**
 * Drops the quoted text and quoted here-documents that the parser only skips, so that an agent can write a long file.
 * From the first syntax that isn't simple, everything is kept: a wrong guess about a quote would hide costly syntax.
 */
function withoutQuotedText(source: string): string {
  const terminated = `${source}\n`;
  let kept = "";
  let at = 0;
  const next = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    return pattern.exec(source);
  };
  while (at < source.length) {
    const [start, , delimiter, restOfLine] = next(HERE_DOCUMENT_START) ?? [];
    if (start) {
      const end = terminated.indexOf(`\n${delimiter}\n`, at + start.length);
      if (end < 0) break;
      kept += `<<_${restOfLine}`;
      at = end + `\n${delimiter}`.length;
      continue;
    }
    const quoted = next(QUOTED_TEXT)?.[0];
    const text = quoted ?? next(SIMPLE_SYNTAX)?.[0];
    if (!text) break;
    kept += quoted ? "''" : text;
    at += text.length;
  }
  return kept + source.slice(at);
}
