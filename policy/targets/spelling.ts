/** Decodes percent escapes, however many times they were applied. A malformed escape stays as it is. */
export function percentDecoded(text: string): string {
  return text
    .replace(/%(?:25)+(?=[0-9a-f]{2})/gi, "%")
    .replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
}

/** No language stacks this many accents, and normalizing a longer run takes quadratic time. */
const EXCESS_MARKS = /([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]+/gu;

/** Removes the differences that some disk ignores: Unicode forms, invisible characters and case. */
export function folded(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  const visible = text.replace(/[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu, "").replace(EXCESS_MARKS, "$1");
  // Going through capitals also joins "ß" with "ss", and the dotless "ı" with "i".
  return visible.normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
}

/** Tells whether a disk or a server may read a segment as "..". Windows drops the dots and spaces that end a name. */
export function hasParentSegment(target: string): boolean {
  return /(^|[\\/])\.\.[. ]*([\\/;]|$)/.test(folded(percentDecoded(target)));
}

export function startsAtBoundary(target: string, prefix: string, boundaries: string): boolean {
  if (!target.startsWith(prefix)) return false;
  return target.length === prefix.length || prefix.endsWith("/") || boundaries.includes(target.charAt(prefix.length));
}
