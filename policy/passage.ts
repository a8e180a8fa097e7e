import { shortened } from "../schemas/visible.js";

const MAX_PASSAGE_CHARACTERS = 600;

function singleSpaced(text: string): string {
  return text.replace(/\s+/g, " ");
}

/** Finds quotes in one registered text, forgiving only white space, and gives the text around each as it was registered. */
export function passageFinder(text: string): (quote: string) => string | undefined {
  const searched = singleSpaced(text);
  const gaps = Array.from(text.matchAll(/\s{2,}/g), (gap) => ({ at: gap.index, dropped: gap[0].length - 1 }));
  const registeredOffset = (offset: number): number =>
    gaps.reduce((result, { at, dropped }) => (at < result ? result + dropped : result), offset);
  return (quote) => {
    const wanted = singleSpaced(quote).trim();
    const found = searched.indexOf(wanted);
    return found < 0 ? undefined : around(text, registeredOffset(found), registeredOffset(found + wanted.length));
  };
}

function around(text: string, start: number, end: number): string {
  const margin = Math.max(0, Math.floor((MAX_PASSAGE_CHARACTERS - 2 - (end - start)) / 2));
  const from = Math.max(0, start - margin);
  const rest = text.slice(from, from + MAX_PASSAGE_CHARACTERS + 1).replace(/^[\udc00-\udfff]/, "");
  return shortened(from > 0 ? `…${rest}` : rest, MAX_PASSAGE_CHARACTERS);
}
