// Controls, format characters (direction, zero width, tags), lone surrogates, unusual spaces, and whatever fonts draw as nothing.
const HIDDEN = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

function escaped(character: string): string {
  return character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}

/** Untrusted text with each invisible or direction-changing character written as an escape. Line feeds and tabs stay. */
export function visible(text: string): string {
  return text.replace(HIDDEN, escaped);
}

/** The same on one line, for a header, a table cell or a log line. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

/** JSON that is safe to show, and that still parses to the same value. */
export function visibleJson(value: unknown, indent?: number): string {
  return visible(JSON.stringify(value, null, indent));
}

/** At most `max` UTF-16 units, ending in an ellipsis if anything was cut. */
export function shortened(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
