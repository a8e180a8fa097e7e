import type { CommandReading } from "../programs/types.js";

/** With only these options, each program prints whole lines of its input and nothing else. */
const WHOLE_LINE_OPTIONS = new Map([
  ["sort", /^-[fnruV]$/],
  ["uniq", /^-[diu]$/],
  ["head", /^-n(=|$)/],
  ["tail", /^-n(=|$)/],
  ["grep", /^-([EFivwx]$|e(=|$))/],
]);

/** Tells whether a command only drops or reorders the lines of its input, so that a list of files is still one. */
export function keepsLines({ command, options, effects }: CommandReading): boolean {
  const allowed = WHOLE_LINE_OPTIONS.get(command);
  if (!allowed || effects.some(({ effect, path }) => effect !== "read" || path)) return false;
  return options.every((option) => allowed.test(option));
}
