import { shortened } from "../schemas/visible.js";

const MAX_PASSAGE_CHARACTERS = 600;

// Searching for a long quote in repetitive text takes quadratic time, so only its start is searched for.
const SEARCHED_CHARACTERS = 200;
const MAX_FALSE_STARTS = 100;

function singleSpaced(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ");
}

/** Finds quotes in one registered text, forgiving only white space, and gives the text around each as it was registered. */
export function passageFinder(text: string): (quote: string) => string | undefined {
  const searched = singleSpaced(text);
  const gaps = Array.from(text.matchAll(/\s{2,}/g), (gap) => ({ at: gap.index, dropped: gap[0].length - 1 }));
  const registeredOffset = (offset: number): number =>
    gaps.reduce((result, { at, dropped }) => (at < result ? result + dropped : result), offset);
  return (quote) => {
    const wanted = singleSpaced(quote).trim();
    const found = positionOf(wanted, searched);
    if (found === undefined) return undefined;
    return around(text, registeredOffset(found), registeredOffset(found + wanted.length));
  };
}

function positionOf(quote: string, text: string): number | undefined {
  const start = quote.slice(0, SEARCHED_CHARACTERS);
  let at = text.indexOf(start);
  for (let tries = 0; at >= 0 && tries <= MAX_FALSE_STARTS; tries++) {
    if (text.slice(at, at + quote.length) === quote) return at;
    at = text.indexOf(start, at + 1);
  }
  return undefined;
}

function around(text: string, start: number, end: number): string {
  const margin = Math.max(0, Math.floor((MAX_PASSAGE_CHARACTERS - 2 - (end - start)) / 2));
  const from = Math.max(0, start - margin);
  const rest = text.slice(from, from + MAX_PASSAGE_CHARACTERS + 1).replace(/^[\udc00-\udfff]/, "");
  return shortened(from > 0 ? `…${rest}` : rest, MAX_PASSAGE_CHARACTERS);
}
