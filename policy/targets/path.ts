import { posix, win32 } from "node:path";
import { folded, hasParentSegment, percentDecoded } from "./spelling.js";

/** Matches a variable or a substitution in Bash, PowerShell or cmd. A lower-case `$id` is left out, since web routes use it in file names. */
export const VARIABLE =
  /\$\{[^/\\${}]*\}|\$\([^/\\$()]*\)|\$[Ee][Nn][Vv]:\w+|\$[A-Z_][A-Z\d_]*\b|%[A-Za-z_][\w()]{2,}%/;

/** Matches a start that the tool may expand: `~`, a variable, a URL's scheme or a PowerShell provider. */
const EXPANDED_START = new RegExp(
  String.raw`^(~|${VARIABLE.source}|(\$\w+|%\w+%|[A-Za-z][\w+.-]+:)[\\/]|\$[({]|[\w.\\]+::|[Ff][Ii][Ll][Ee]:)`,
);
const DRIVE = /^[a-z]:[\\/]/i;
const DRIVE_RELATIVE = /^[a-z]:(?![\\/])/i;
const SHARE = /^[\\/]{2}[^\\/]+[\\/]+[^\\/]/;
const DEVICE_NAME = /\/(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *([.:][^/]*)?$/i;

export function isWindowsPath(path: string): boolean {
  return DRIVE.test(path) || SHARE.test(path);
}

/** Tells whether the path may start somewhere other than the working folder. */
export function hasOwnStart(path: string): boolean {
  return /^([\\/]|[a-z]:)/i.test(path) || EXPANDED_START.test(path);
}

/** Turns `\\?\C:\a` into `C:\a`, and `\\?\UNC\nas\share` into `\\nas\share`. */
export function withoutDevicePrefix(path: string): string {
  return path.replace(/^[\\/](?:[\\/][?.]|\?\?)[\\/](?:(?=[a-z]:)|(unc[\\/]))/i, (_, unc) => (unc ? "\\\\" : ""));
}

/** Returns what remains of a path once a shell or a lenient tool has decoded it, trimmed it and removed its quotes. */
export function unquoted(path: string): string {
  return folded(percentDecoded(path))
    .replace(/["'`^]/g, "")
    .trim();
}

/** Joins a path to the working folder. On Windows, `\a` starts at that folder's drive or share. */
export function joinedPath(path: string, cwd: string): string {
  if (!hasOwnStart(path)) return cwd ? `${cwd}/${path}` : path;
  if (!isWindowsPath(cwd)) return path;
  if (/^\\(?![\\/])/.test(path)) return win32.parse(cwd).root + path.slice(1);
  const isOnSameDrive = DRIVE_RELATIVE.test(path) && path.slice(0, 2).toLowerCase() === cwd.slice(0, 2).toLowerCase();
  return isOnSameDrive ? `${cwd}/${path.slice(2)}` : path;
}

function normalized(path: string, onWindows: boolean): string {
  if (onWindows) return win32.normalize(path).replaceAll("\\", "/");
  if (!EXPANDED_START.test(path)) return posix.normalize(path);
  // The start stands for an unknown folder, so a ".." must not cancel it.
  const [start = "", ...rest] = path.split("/");
  const below = posix.normalize(`./${rest.join("/")}`);
  return start.endsWith(":") || hasParentSegment(below) ? path : posix.join(start, below);
}

export interface ResolvedPath {
  /** Reviewers see this spelling, and holds and limits are stored under it. */
  normal: string;
  /** A permit compares this spelling. It is absent if the path may lead somewhere else. */
  certain?: string;
}

/** Resolves a path as text. The gate is not on the agent's machine, so it follows no link and expands nothing. */
export function resolvePath(written: string, workingFolder = ""): ResolvedPath {
  const [path, cwd] = [withoutDevicePrefix(written), withoutDevicePrefix(workingFolder)];
  const joined = joinedPath(path, cwd);
  const mayBeShare = joined.startsWith("//") && !isWindowsPath(cwd);
  const onWindows = isWindowsPath(joined) && !mayBeShare;
  const normal = normalized(joined, onWindows).replace(/(?<=.)\/$/s, "");
  const isDoubtful =
    hasParentSegment(normal) ||
    DRIVE_RELATIVE.test(path) ||
    (hasOwnStart(unquoted(path)) && !hasOwnStart(path)) ||
    VARIABLE.test(joined.replace(EXPANDED_START, "")) ||
    (onWindows && DEVICE_NAME.test(normal)) ||
    // These folders hold links, so the parent of what is in them is not the one that the text shows.
    (/\/(proc|dev)\//.test(joined) && hasParentSegment(joined));
  if (isDoubtful) return { normal };
  // Without a working folder, "//a/b" is either a folder or a Windows share, and must not borrow a permit on "/a".
  if (mayBeShare && !cwd) return hasParentSegment(joined) ? { normal } : { normal, certain: `/${normal}` };
  return { normal, certain: normal.replace(/^[a-z]:/, (drive) => drive.toUpperCase()) };
}
