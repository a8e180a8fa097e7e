import { fitsGlob } from "../../glob.js";
import { isShortName } from "../../targets/path-prefix.js";
import { folded } from "../../targets/spelling.js";
import type { KnownFolders } from "../folders.js";
import type { FoundEffect } from "../found.js";
import type { Reach } from "../programs/types.js";
import {
  aimsAt,
  hasEnding,
  holdsSettings,
  isBroad,
  isFileName,
  isSourceName,
  mayMatch,
  shellMayMatch,
  starred,
} from "./names.js";
import { type Place, placesOf } from "./places.js";

/** An effect names a guarded path, may reach it through a wildcard or a folder, or leaves it alone. */
export type Contact = "names" | "reaches" | "none";

export function closer(a: Contact, b: Contact): Contact {
  return a === "names" || b === "none" ? a : b;
}

/** A path in a deny or an escalate. One that is absolute is in one place, and any other can be in any folder. */
export class GuardedPath {
  readonly #patterns: Place[];

  constructor(
    pattern: string,
    readonly folders: KnownFolders,
  ) {
    this.#patterns = placesOf(folders.expandHome(pattern)) ?? [];
    if (pattern.startsWith("~")) this.#patterns = this.#patterns.filter(({ fromRoot }) => fromRoot);
  }

  contact(effect: FoundEffect, places: readonly Place[] | undefined): Contact {
    if (!places) return "names";
    let found: Contact = "none";
    for (const pattern of this.#patterns) {
      for (const place of places) found = closer(found, this.#contact(pattern, place, effect));
    }
    return found;
  }

  /** A word that is given to unseen code counts only if it names the path. */
  isMentioned(names: readonly string[]): boolean {
    return this.#patterns.some(({ names: guarded, fromRoot }) =>
      names.some(
        (_, offset) =>
          (offset === 0 || !fromRoot) &&
          offset + guarded.length <= names.length &&
          overlap(names, guarded, offset) === "names",
      ),
    );
  }

  #contact({ names: guarded, fromRoot }: Place, place: Place, effect: FoundEffect): Contact {
    if (fromRoot && !place.fromRoot) return "reaches";
    let found: Contact = "none";
    for (let offset = 0; offset <= (fromRoot ? 0 : place.names.length); offset += 1) {
      const isWhole = offset + guarded.length <= place.names.length;
      const contact = isWhole || effect.reach ? overlap(place.names, guarded, offset) : "none";
      if (contact === "names" && isWhole) return contact;
      if (contact === "none" || effect.names_only || found === "reaches") continue;
      const [folder, names] = [place.names.slice(0, offset), place.names.slice(offset)];
      if (fromRoot ? reachesFixed(names, guarded, effect) : this.#reaches(folder, names, guarded, effect))
        found = "reaches";
    }
    return found;
  }

  /** `names` are the rest of the path after `folder`, and may match the start of `guarded`. */
  #reaches(folder: string[], names: string[], guarded: string[], effect: FoundEffect): boolean {
    const [first, wanted = ""] = [names[0], guarded[0]];
    const isExpected = (first !== undefined && !isBroad(first, wanted)) || this.#mayHoldGuarded(folder, effect);
    if (names.length > guarded.length) {
      return isExpected && !hasEnding(guarded.at(-1) ?? "") && !isSourceName(names.at(-1) ?? "");
    }
    if (names.length === guarded.length) return isExpected;
    const { reach } = effect;
    const rest = guarded.slice(names.length);
    if (!reach || isSkipped(rest, reach)) return false;
    const last = rest.at(-1) ?? "";
    const include = reach.include?.map((name) => starred(folded(name)));
    const looksFor = (name: string): boolean => aimsAt(name, last) || (name.startsWith(".") && last.startsWith("."));
    if (include?.some((name) => mayMatch(name, last) && looksFor(name))) return true;
    // Git is taken to ignore what is guarded by name, but a home is no repository.
    if (!isExpected || (reach.skipsIgnored && !this.folders.holdsHome(folder))) return false;
    return include?.some((name) => mayMatch(name, last) || !(hasEnding(last) || isSourceName(name))) ?? true;
  }

  /**
   * Guarded files are expected at the top of a project or a home. A read also expects them in a project's folders of
   * settings, and in any folder outside the projects.
   */
  #mayHoldGuarded(folder: readonly string[], { effect }: FoundEffect): boolean {
    if (this.folders.holdsProject(folder) || this.folders.holdsHome(folder)) return true;
    if (effect !== "read" || isFileName(folder.at(-1) ?? "")) return false;
    const inProject = this.folders.withinProject(folder);
    return inProject === undefined || holdsSettings(inProject);
  }
}

function reachesFixed(names: readonly string[], guarded: readonly string[], { reach }: FoundEffect): boolean {
  if (names.length >= guarded.length) return true;
  const last = guarded.at(-1) ?? "";
  if (!reach || isSkipped(guarded.slice(names.length), reach)) return false;
  return !isFileName(last) || (reach.include?.some((name) => mayMatch(starred(folded(name)), last)) ?? true);
}

/** A last name with no ending may be a file's or a folder's, so it must be left out as both. */
function isSkipped(rest: readonly string[], { skipsHidden, exclude = [], excludeFolders = [] }: Reach): boolean {
  const isIn = (patterns: readonly string[], name: string): boolean => patterns.some((each) => fitsGlob(each, name));
  const last = rest.at(-1) ?? "";
  if (skipsHidden && rest.some((name) => name.startsWith("."))) return true;
  if (rest.slice(0, -1).some((name) => isIn(excludeFolders, name))) return true;
  return isIn(exclude, last) && (hasEnding(last) || isIn(excludeFolders, last));
}

/** Compares the names that both lists have, with the guarded ones starting at `offset`. */
function overlap(names: readonly string[], guarded: readonly string[], offset: number): Contact {
  let weakest: Contact = "names";
  for (let i = 0; offset + i < names.length && i < guarded.length; i += 1) {
    const contact = nameContact(names[offset + i] ?? "", guarded[i] ?? "");
    if (contact === "none") return contact;
    if (contact === "reaches") weakest = contact;
  }
  return weakest;
}

function nameContact(name: string, guarded: string): Contact {
  if (name === guarded) return "names";
  if (name.includes("~") && isShortName(name, guarded)) return "names";
  if (!name.includes("*")) return fitsGlob(guarded, name) ? "names" : "none";
  if (!shellMayMatch(name, guarded)) return "none";
  return aimsAt(name, guarded) ? "names" : "reaches";
}
