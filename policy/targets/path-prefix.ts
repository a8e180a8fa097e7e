import { glob } from "../glob.js";
import { type Location, possibleLocations } from "./locations.js";
import { hasOwnStart } from "./path.js";

/** A deny or an escalate tests whether any of a path's locations may be under the prefix. */
export function mayBeUnderPath(prefix: string): (locations: readonly Location[] | undefined) => boolean {
  const folders = possibleLocations(prefix)?.filter(
    // The root of one drive is not the root of all, and a home is looked for only in the usual places.
    ({ start, names }) => start === "root" || (start !== "home" && (names.length > 0 || !hasOwnStart(prefix))),
  );
  return (locations) =>
    !locations || !folders || folders.some((folder) => locations.some((location) => mayContain(folder, location)));
}

function mayContain(folder: Location, { start, names }: Location): boolean {
  const startsAt = (offset: number, wanted: readonly string[]): boolean =>
    offset + wanted.length <= names.length && wanted.every((name, i) => maySpell(names[offset + i] ?? "", name));
  if (folder.start === "folder" || folder.start === "unknown") {
    return folder.names.length > 0 && names.some((_, offset) => startsAt(offset, folder.names));
  }
  if (start === "unknown") return true;
  if (start === "root" || start === "drive") {
    // Two paths that each name a drive are compared with their drives, from the root.
    return !(start === "drive" && folder.start === "drive") && startsAt(0, folder.names);
  }
  // The path may continue the prefix from any of the prefix's folders, but a home is never the root.
  return folder.names.some((_, depth) => (depth > 0 || start === "folder") && startsAt(0, folder.names.slice(depth)));
}

function maySpell(name: string, wanted: string): boolean {
  if (name === wanted || wanted === "*" || isShortName(name, wanted) || isShortName(wanted, name)) return true;
  if (!name.includes("*") && !name.includes("?")) return false;
  // As in a shell, a wildcard doesn't match the dot that hides a file.
  return name.startsWith(".") === wanted.startsWith(".") && glob(name.replace(/[*?]+/g, "*"))(wanted);
}

/** Windows also knows `.secrets` as `SECRET~1`, or by two letters and a hash, as in `SE3F0A~1`. */
export function isShortName(short: string, long: string): boolean {
  const stem = short.length <= 12 && /^([^.]{1,6})~\d+(\.[^.]{1,3})?$/.exec(short)?.[1];
  if (!stem) return false;
  const letters = long.replace(/[^!-~]|\./g, "").replace(/[+,;=[\]]/g, "_");
  return letters.startsWith(stem) || letters.startsWith(stem.replace(/[0-9a-f]{4}$/, ""));
}
