import { possibleLocations } from "../../targets/locations.js";
import { folded } from "../../targets/spelling.js";
import { namesOf } from "../folders.js";
import { starred } from "./names.js";

/** This is one place to which a path may lead, as names in lower case. */
export interface Place {
  names: string[];
  fromRoot: boolean;
}

/** No system reads a path of these characters in a second way, unless it starts in a folder that stands for another. */
const PLAIN_PATH = /^(?:\/[\w.@+*-]*[\w@+*-]){1,64}$/;
const MAY_BE_ALIAS = /^\/(.|proc|dev|\.vol|mnt|cygdrive|wsl\.localhost|system|volumes|private|var|usr|export)(\/|$)/i;

/** Lists the places that a path may mean on any system. It is undefined if the path is too long to tell. */
export function placesOf(path: string, isGlob = false): Place[] | undefined {
  const pattern = (isGlob ? path.split("/").map(starred).join("/") : path).replace(/(?<=[^/])\/\.?$/, "");
  const places =
    PLAIN_PATH.test(pattern) && !MAY_BE_ALIAS.test(pattern)
      ? [{ names: namesOf(pattern.toLowerCase()), fromRoot: true }]
      : possibleLocations(pattern)
          ?.filter(({ start }) => start !== "home" && start !== "drive")
          .map(({ start, names }) => ({ names, fromRoot: start === "root" }));
  // "**" also stands for no folder at all.
  return places?.flatMap((place) =>
    place.names.includes("**") ? [place, { ...place, names: place.names.filter((name) => name !== "**") }] : place,
  );
}

export function mentionedNames(path: string): string[] {
  return namesOf(folded(path).replaceAll("\\", "/")).map(starred);
}
