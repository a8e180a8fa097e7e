import type { EffectMark } from "../../../schemas/effects.js";
import { parsedUrl } from "../../targets/url.js";
import type { FoundEffect } from "../found.js";
import type { CommandReading, ProgramEffect, Word } from "../programs/types.js";
import { approvedName } from "./approved-name.js";
import type { Findings } from "./findings.js";
import { keptByMove } from "./moves.js";
import { addOnPath, mentionsIn } from "./paths.js";
import type { Scope } from "./scope.js";

const UNSEEN_CODE = new Set(["run", "install", "unknown"]);

/** Records what one command does in the folders that it may run in. `given` are its arguments and its input. */
export function addCommandEffects(
  reading: CommandReading,
  given: Word[],
  isListed: boolean,
  scope: Scope,
  findings: Findings,
): void {
  const runsUnseenCode = reading.effects.some(({ effect }) => UNSEEN_CODE.has(effect));
  const mentions = runsUnseenCode ? mentionsIn(given, scope, findings) : [];
  // Approving a program that has no entry is a choice. An unknown option or value could make any command do anything.
  const isOpenEnded = isListed || given.some(({ unknown }) => unknown);
  const isKept = keptByMove(reading, scope, findings);
  const approvedAs = runsUnseenCode ? approvedName(reading) : null;
  for (const each of reading.effects) {
    const { effect, path, recursive, namesOnly, host, reason } = each;
    const found: FoundEffect = {
      effect,
      command: reading.command || undefined,
      reading,
      reach: recursive,
      names_only: namesOnly || undefined,
      host: host && (parsedUrl(`http://${host}`)?.hostname ?? host),
      marks: marksOf(each, isKept),
      reason,
      ...(UNSEEN_CODE.has(effect) && { mentions, approvedAs }),
      ...(effect === "unknown" && isOpenEnded && { unrepeatable: true }),
    };
    if (!path) findings.add(found);
    else addOnPath(found, path, each.fromRepositoryRoot ? atRepositoryRoot(scope, findings) : scope, findings);
  }
}

/** Deleting many files at once destroys work, unless the command moves them to a place where they are kept. */
function marksOf(
  { effect, path, recursive, secret, destroys }: ProgramEffect,
  isKept: (path: Word) => boolean,
): EffectMark[] | undefined {
  const marks: EffectMark[] = secret ? ["secret"] : [];
  const deletesMany = effect === "delete" && path && (recursive || path.glob || path.beneath) && !isKept(path);
  if (destroys || deletesMany) marks.push("destructive");
  return marks.length > 0 ? marks : undefined;
}

/** Outside the mandate's projects, the working folder is the best guess at the repository's top. */
export function atRepositoryRoot(scope: Scope, { folders: known }: Findings): Scope {
  const folders = scope.folders.map((folder) => ({ ...folder, text: known.projectOf(folder.text) ?? folder.text }));
  return { ...scope, folders };
}
