import type { Reading, Role } from "../reading.js";
import type { Word } from "../types.js";
import { isLiteral } from "../words.js";

const ANY_WORDS: Word = { text: "", unknown: "many" };

/** Puts files in the place of a marker such as `{}`. Within a longer word, the result isn't known. */
export function fillMarker(words: Word[], marker: string, files: readonly Word[]): Word[] {
  return words.flatMap((word): readonly Word[] => {
    if (word.text === marker && !word.unknown) return files;
    const at = word.text.indexOf(marker);
    return at < 0 ? [word] : [{ text: word.text.slice(0, at), unknown: "one" }];
  });
}

function xargsCommand(words: Word[], reading: Reading): void {
  const { parsed, input } = reading;
  const changesNames = parsed.has("-a") || parsed.values("-d").some(({ text }) => !/^(\\n|\n|\\0)$/.test(text));
  const files = input && !changesNames ? input.map((file) => ({ ...file, listed: true })) : [ANY_WORDS];
  const markers = ["-I", "-J", "-i"].flatMap((option) => parsed.values(option));
  if (parsed.has("-i") && markers.length === 0) markers.push({ text: "{}" });
  if (markers.length > 1 || markers.some((marker) => marker.unknown || marker.text === "")) {
    reading.unknown("where xargs puts its input isn't known");
  }
  const [marker] = markers;
  // A later -L or -n cancels the marker in GNU's xargs, and BSD's -J appends if it finds none.
  const appends = !marker || ["-L", "-l", "-n", "-J"].some((option) => parsed.has(option));
  const filled = marker ? fillMarker(words, marker.text, files) : words;
  reading.inner.push({ words: appends ? [...filled, ...files] : filled });
}

export const COMMAND_ROLES = {
  command: (words, reading) => reading.inner.push({ words }),
  line: (words, reading) => {
    const text = words.map((word) => word.text).join(" ");
    reading.inner.push({ line: words.every(isLiteral) ? { text } : { text: "", unknown: "one" } });
  },
  "env-command": (words, reading) => {
    if (words.every(({ text }) => text.includes("="))) reading.add({ effect: "read", secret: true });
    else reading.inner.push({ words });
  },
  "xargs-command": xargsCommand,
} satisfies Record<string, Role>;
