import { glob } from "../../glob.js";
import { resolvePath } from "../../targets/path.js";
import { type KnownFolders, namesOf } from "../folders.js";
import type { FoundEffect } from "../found.js";

const START = /^(\/\/?|[a-z]:\/)?/i;

/**
 * Tests that an effect is surely on or under a path, as a permit needs. A pattern that isn't absolute matches the
 * last names of the path.
 */
export function surelyOn(pattern: string, folders: KnownFolders): (effect: FoundEffect) => boolean {
  const resolved = resolvePath(folders.expandHome(pattern)).normal;
  const start = startOf(resolved);
  const tests = namesOf(resolved.slice(start.length)).map(glob);
  return ({ path, doubtful, glob: isGlob, marks }) => {
    if (path === undefined || doubtful || (start !== "" && startOf(path) !== start)) return false;
    const all = namesOf(path.slice(start.length));
    const names = start === "" && !resolved.startsWith("~") ? all.slice(-tests.length) : all.slice(0, tests.length);
    // "Any one folder in /tmp" must not cover removing all of them.
    if (isGlob && marks?.includes("destructive") && names.some((name) => /[*?[]/.test(name))) return false;
    return names.length === tests.length && tests.every((test, i) => test(names[i] ?? ""));
  };
}

function startOf(path: string): string {
  return START.exec(path)?.[0].toUpperCase() ?? "";
}
