import type { Effect } from "../../schemas/effects.js";
import type { Target } from "../targets/target.js";
import type { CommandReading, Reach } from "./programs/types.js";

/** This is an effect with all that clauses and standing approvals need to know of it. */
export interface FoundEffect extends Omit<Effect, "recursive"> {
  /** The path as the disk gets it, before any ".." is resolved. */
  joined?: string;
  /** The path may lead somewhere other than it seems to, so no permit covers it. */
  doubtful?: boolean;
  glob?: boolean;
  isFolder?: boolean;
  reach?: Reach;
  /** Code that the gate can't see was given these words, which may be paths. */
  mentions?: string[];
  url?: Target;
  reading?: CommandReading;
  /** The command's name says too little about what it does here, so no standing approval may go by it. */
  unrepeatable?: boolean;
  /** A standing approval goes by this in place of `command`. If it is null, none may go by the command. */
  approvedAs?: string | null;
}

export function unknownEffect(reason: string): FoundEffect {
  return { effect: "unknown", reason };
}

/** Returns the effects as a verdict holds them, each once. */
export function publicEffects(found: readonly FoundEffect[]): Effect[] {
  const texts = found.map(({ effect, path, host, command, reach, names_only, marks, reason }) =>
    JSON.stringify({ effect, path, host, command, recursive: reach && true, names_only, marks, reason }),
  );
  return [...new Set(texts)].map((text) => JSON.parse(text));
}
