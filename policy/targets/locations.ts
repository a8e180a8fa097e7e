import { posix, win32 } from "node:path";
import { hasOwnStart, isWindowsPath, joinedPath, unquoted, VARIABLE, withoutDevicePrefix } from "./path.js";
import { folded, percentDecoded } from "./spelling.js";

/** A location is one place to which a path may lead. A `*` in a name stands for text that the gate can't know. */
export interface Location {
  /** `drive` is the root of a Windows drive, `folder` is a working folder that wasn't given, and `unknown` is anywhere. */
  start: "root" | "drive" | "home" | "folder" | "unknown";
  names: string[];
}

const MAX_PATH_NAMES = 128;
const MAX_FOLDED_CHARACTERS = 8192;

const HOME =
  /^(?:~([a-z_][\w.-]*)?|\$\{?(?:env:)?(?:home|userprofile)\}?|(?:%homedrive%)?%(?:home|homepath|userprofile)%)(?=\/|$)/i;
const UNKNOWN_START = new RegExp(String.raw`^(${VARIABLE.source}|\$[({]|(\$\w+|%\w+%|~[+-]\d*|/[/?][?.])/)`);
const VARIABLES = new RegExp(VARIABLE, "g");

/** Systems provide these folders as another name for a place. With no replacement, that place may be anywhere. */
const ALIASES: [folder: RegExp, replacement?: string][] = [
  [/^proc\/[^/]+(\/task\/[^/]+)?\/root$/, ""],
  [/^(proc\/[^/]+(\/task\/[^/]+)?\/(cwd|fd\/\d+)|dev\/fd\/\d+|\.vol)$/],
  [/^(?:mnt\/|mnt\/host\/|cygdrive\/|proc\/cygdrive\/)?([a-z])$/, "$1:"],
  [/^[^/]+\/([a-z])\$$/, "$1:"],
  [/^([a-z]:)\/documents and settings$/, "$1/users"],
  [/^(wsl(\$|\.localhost)\/[^/]+|system\/volumes\/data|volumes\/macintosh hd)$/, ""],
  [/^private\/(etc|tmp|var)$/, "$1"],
  [/^(?:var|usr|export)\/(home|root)$/, "$1"],
];
const MAX_ALIAS_NAMES = 6;

/** Lists every place that a path may mean to POSIX, Windows or their shells. It is undefined if the path is too long to tell. */
export function possibleLocations(written: string, cwd = ""): Location[] | undefined {
  if (folded(percentDecoded(written + cwd)).length > MAX_FOLDED_CHARACTERS) return undefined;
  const paths = new Set(
    spellings(written).flatMap((path) => spellings(cwd).flatMap((folder) => joinings(path, folder))),
  );
  if ([...paths].some((path) => path.split("/", MAX_PATH_NAMES + 1).length > MAX_PATH_NAMES)) return undefined;
  const locations = [...paths].flatMap(locationsOf);
  return [...new Map(locations.map((each) => [`${each.start}/${each.names.join("/")}`, each])).values()];
}

/** A backslash is part of a name to POSIX, a separator to Windows, and an escape to a shell. */
function spellings(path: string): string[] {
  const slashed = (text: string): string => withoutDevicePrefix(text).replaceAll("\\", "/");
  const decoded = slashed(unquoted(path).replace(/^[\w.\\]*filesystem::/, ""))
    .replace(/^file:(?:\/\/(?:localhost|127\.0\.0\.1)?(?=\/))?([^?#]*).*/s, "$1")
    .replace(/^\/*([a-z])[:|](?=\/)/, "$1:")
    .replace(/(?<=^|\/)\.\.[. ]+(?=\/|$)/g, "..");
  const posixSpellings = isWindowsPath(path) && !path.startsWith("/") ? [] : [path, path.replace(/(?<!^)\\/g, "")];
  return [...new Set([...posixSpellings, slashed(path), decoded])];
}

function joinings(path: string, cwd: string): string[] {
  if (!cwd || !hasOwnStart(path)) return [joinedPath(path, cwd)];
  if (isWindowsPath(cwd) && /^([\\/]|[a-z]:)/i.test(path)) {
    return [path, joinedPath(path.replace(/^\//, "\\"), cwd)].map((each) => each.replaceAll("\\", "/"));
  }
  // A tool that expands nothing reads "~/a" as a folder named "~" in the working folder.
  return path.startsWith("/") ? [path] : [path, `${cwd}/${path}`];
}

function locationsOf(path: string): Location[] {
  const home = HOME.exec(path);
  if (home) {
    const [user, rest] = [home[1] ?? "*", path.slice(home[0].length)];
    const homes = [`/home/${user}`, `/users/${user}`, `c:/users/${user}`, "/root"];
    return [walk("home", rest), ...homes.flatMap((folder) => locationsOf(folder + rest))];
  }
  if (UNKNOWN_START.test(path)) return [walk("unknown", path.replace(/^[^/]*/, ""))];
  if (!path.startsWith("/") && !isWindowsPath(path)) return [walk("folder", path.replace(/^[a-z]:/i, ""))];
  // On Windows, ".." stops at the drive or the share.
  const normal = isWindowsPath(path) ? win32.normalize(path).replaceAll("\\", "/") : posix.normalize(path);
  const onDrive = path.startsWith("/") ? [] : [walk("drive", normal.slice(2))];
  return [walk("root", normal), walk("root", normal, true), walk("root", path, true), ...onDrive];
}

function walk(from: Location["start"], path: string, followsAliases = false): Location {
  let start = from;
  let names: string[] = [];
  for (const segment of folded(path.replace(VARIABLES, "*")).split("/")) {
    if (segment === "..") {
      if (names.pop() === undefined && start === "home") start = "folder";
      continue;
    }
    const name = names.length === 0 && /^[a-z]:$/.test(segment) ? segment : plainName(segment);
    if (name === "") continue;
    names.push(name);
    if (!followsAliases || names.length > MAX_ALIAS_NAMES) continue;
    const folder = names.join("/");
    const [alias, replacement] = ALIASES.find(([pattern]) => pattern.test(folder)) ?? [];
    if (!alias) continue;
    if (replacement === undefined) start = "unknown";
    names = replacement ? folder.replace(alias, replacement).split("/") : [];
  }
  return { start, names };
}

/** Windows reads `a:stream`, `a.` and `a ` as the file `a`. */
function plainName(segment: string): string {
  return segment.replace(/:.*/s, "").replace(/(?<![. ])[. ]+$/, "");
}
