import { fillMarker } from "../roles/commands.js";
import type { CommandReading, Word } from "../types.js";

const EXEC = /^(-x|-X|--exec|--exec-batch)$/;
const ANY_NAME: Word = { text: "", unknown: "many" };

/** fd's command runs up to a `;`, so it is cut out before the entry reads the other words. */
export function readFd(words: Word[], readEntry: (words: Word[]) => CommandReading): CommandReading {
  const start = words.findIndex(({ text }) => EXEC.test(text));
  if (start < 0) return readEntry(words);
  const semicolon = words.findIndex(({ text }, at) => at > start && text === ";");
  const end = semicolon < 0 ? words.length : semicolon;
  // The stand-in shows whether fd would have taken this word as an option, and not as a value or an operand.
  const reading = readEntry([...words.slice(0, start), { text: "--show-errors" }, ...words.slice(end + 1)]);
  if (!reading.options.includes("--show-errors"))
    reading.effects.push({ effect: "unknown", reason: "fd may run nothing" });
  const files = reading.lists ?? [ANY_NAME];
  const command = words.slice(start + 1, end);
  const filled = ["{}", "{/}", "{//}", "{.}", "{/.}"].reduce(
    (given, marker) => fillMarker(given, marker, marker === "{}" ? files : [ANY_NAME]),
    command,
  );
  const hasMarker = command.some(({ text }) => /\{\/{0,2}\.?\}/.test(text));
  return {
    ...reading,
    options: [...reading.options, "-x"],
    inner: [{ words: hasMarker ? filled : [...filled, ...files] }],
  };
}
