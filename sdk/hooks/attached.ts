/** The argument in which the hook adds what only it can see. Whatever the model puts there is discarded. */
export const ATTACHED = "escbus";

export interface Script {
  sha256: string;
  bytes: number;
  /** Its beginning, if it is long. A binary file, or one that may hold secrets, has none. */
  text?: string;
}

export interface LargeText {
  sha256: string;
  bytes: number;
  beginning: string;
}

/** It is part of the action, so an approval holds only while all of it stays the same. */
export interface Attached {
  /** Where each path that the call names really leads, if that is somewhere else. */
  links?: Record<string, string>;
  /** By path, the scripts that a shell line names. */
  scripts?: Record<string, Script>;
  /** By argument, the texts that were too large to send. */
  large?: Record<string, LargeText>;
  /** The hook could not find out where every path leads. */
  unresolved?: true;
}
