import { closest, distance } from "fastest-levenshtein";
import { quoted } from "../denial.js";

export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
  /** The fault is in the name of the field, and not in its value. */
  atKey?: boolean;
}

const MAX_LISTED_CHOICES = 16;

export function nearMiss(word: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0 || word.length > 256) return undefined;
  const lower = word.toLowerCase();
  const best = closest(lower, choices);
  return distance(lower, best.toLowerCase()) <= Math.max(word.length > 3 ? 2 : 1, word.length / 3) ? best : undefined;
}

/** Suggests the nearest choice. If none is near, it gives the remedy or lists the choices. */
export function suggestion(word: string, choices: readonly string[], remedy?: string): string {
  const likely = nearMiss(word, choices);
  if (likely) return `Did you mean ${quoted(likely)}?`;
  const more = choices.length > MAX_LISTED_CHOICES ? ", …" : ".";
  return remedy ?? `Use one of: ${choices.slice(0, MAX_LISTED_CHOICES).join(", ")}${more}`;
}

/** Reports each id that was used before it in the list. */
export function repeatedIds(
  ids: readonly (string | undefined)[],
  noun: string,
  pathOf: (index: number) => Path,
): Problem[] {
  const seen = new Set<string>();
  return ids.flatMap((id, index) => {
    if (id === undefined) return [];
    const isDuplicate = seen.has(id);
    seen.add(id);
    return isDuplicate
      ? { path: pathOf(index), message: `${noun} id ${quoted(id)} is a duplicate. Give each ${noun} its own.` }
      : [];
  });
}

export function under(prefix: Path, problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, path: [...prefix, ...problem.path] }));
}
