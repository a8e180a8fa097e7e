import { located } from "../located.js";
import { isFileName } from "../matching/names.js";
import type { CommandReading, Word } from "../programs/types.js";
import type { Findings } from "./findings.js";
import { resolved } from "./paths.js";
import type { Scope } from "./scope.js";

const IN_PROJECT = "project";

/**
 * Makes a test of whether a path that the command deletes is only moved, with no more risk than deleting one file. A
 * folder that leaves the projects is as good as deleted, since it may be cleared unasked where it lands.
 */
export function keptByMove({ effects }: CommandReading, scope: Scope, findings: Findings): (path: Word) => boolean {
  if (!effects.some(({ effect }) => effect === "delete")) return () => false;
  const pathsOf = (wanted: string): Word[] =>
    effects.flatMap(({ effect, path, namesOnly }) => (effect === wanted && !namesOnly && path) || []);
  // A place is any project, or else a folder at the top of the disk, such as /tmp.
  const placesOf = (word: Word): (string | undefined)[] =>
    resolved(word, scope, findings).map(({ text, folder = "" }) => {
      const { path } = located(text, folder);
      return findings.folders.projectOf(path) ? IN_PROJECT : /^\/[^/]*/.exec(path)?.[0];
    });
  const read = new Set(pathsOf("read").map(({ text }) => text));
  const destinations = [...new Set(pathsOf("write").flatMap(placesOf))].filter((place) => place !== IN_PROJECT);
  return (path) => {
    if (!read.has(path.text)) return false;
    if (!path.glob && isFileName(path.text)) return true;
    return placesOf(path).every((source) => destinations.every((place) => place === source));
  };
}
