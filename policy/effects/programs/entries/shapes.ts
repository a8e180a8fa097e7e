import type { ProgramEntry } from "../../../../schemas/programs.js";

/** A GNU-style program that only looks, whichever options it is given. */
export function looks(flags: string, operands = "read...", more: ProgramEntry = {}): ProgramEntry {
  return { style: "getopt", wildcards: true, flags, operands, ...more };
}

/** A command whose operands are only text, and which reads unless `does` says more. */
export function plain(flags = "", does = "read", more: ProgramEntry = {}): ProgramEntry {
  return { flags, does, operands: "text...", ...more };
}

/** A command that already does so much that no option makes it worse. */
export function open(does: string, more: ProgramEntry = {}): ProgramEntry {
  return { does, open: true, operands: "text...", ...more };
}

/** A program that starts the command in its operands. */
export function wraps(flags: string, more: ProgramEntry = {}): ProgramEntry {
  return { style: "ordered", flags, operands: "command...", ...more };
}
