import type { Word } from "../programs/types.js";

const MAX_FOLDERS = 4;

/** This is what the walk knows of the shell's state at one point of a line. */
export interface Scope {
  /** The working folder is one of these. A `cd` may fail, so there can be several. */
  folders: readonly Word[];
  /** A variable that isn't here has a value that the gate doesn't know. */
  variables: ReadonlyMap<string, Word>;
}

/** A command leaves one scope if it succeeds, and another if it fails. */
export interface Outcome {
  ok: Scope;
  failed: Scope;
}

export const UNKNOWN_WORD: Word = { text: "", unknown: "one" };

export function always(scope: Scope): Outcome {
  return { ok: scope, failed: scope };
}

export function either({ ok, failed }: Outcome): Scope {
  return merged(ok, failed);
}

/** Keeps what holds in both scopes. It returns `a` itself if `b` adds no doubt. */
export function merged(a: Scope, b: Scope): Scope {
  if (a === b) return a;
  const added = a.folders.some(({ unknown }) => unknown)
    ? []
    : b.folders.filter((folder) => !a.folders.some((other) => isSame(folder, other)));
  const variables = [...a.variables].filter(([name, value]) => isSame(value, b.variables.get(name)));
  if (added.length === 0 && variables.length === a.variables.size) return a;
  const folders = [...a.folders, ...added];
  return { folders: folders.length > MAX_FOLDERS ? [UNKNOWN_WORD] : folders, variables: new Map(variables) };
}

function isSame(a: Word, b: Word | undefined): boolean {
  return a.text === b?.text && a.unknown === b.unknown && a.glob === b.glob && a.beneath === b.beneath;
}

const MAX_VARIABLES = 64;
const MAX_VALUE_CHARACTERS = 4096;

export function withVariable(scope: Scope, name: string, value: Word = UNKNOWN_WORD): Scope {
  const variables = new Map(scope.variables);
  variables.delete(name);
  const isKept = !value.unknown && value.text.length <= MAX_VALUE_CHARACTERS && variables.size < MAX_VARIABLES;
  return { ...scope, variables: isKept ? variables.set(name, value) : variables };
}
