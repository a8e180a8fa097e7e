import { posix, win32 } from "node:path";
import { Denial } from "./denial.js";
import type { TextTest } from "./glob.js";

const DRIVE = /^[A-Za-z]:[\\/]/;

function isAbsolutePath(path: string): boolean {
  return path.startsWith("/") || path.startsWith("~") || DRIVE.test(path);
}

/** `~` is left as it is: the tool may expand it, so it must not pass for a folder under `cwd`. */
function resolvedPath(path: string, cwd = ""): string {
  const joined = cwd && !isAbsolutePath(path) ? `${cwd}/${path}` : path;
  const normal = DRIVE.test(joined) ? win32.normalize(joined).replaceAll("\\", "/") : posix.normalize(joined);
  if (joined.startsWith("~") && !normal.startsWith("~")) return joined;
  return normal.length > 1 && normal.endsWith("/") ? normal.slice(0, -1) : normal;
}

export function parsedUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname) return undefined;
  url.username = "";
  url.password = "";
  url.hostname = url.hostname.toLowerCase().replace(/\.$/, "");
  return url;
}

function percentDecoded(text: string): string {
  return text.replace(/%(?:25)*([0-7][0-9a-f])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

export function hasParentSegment(target: string): boolean {
  return /(^|[\\/])\.\.([\\/;]|$)/.test(percentDecoded(target));
}

/** The one spelling of a target that clauses, holds and reviewers see. */
export function normalTarget(kind: string, target: string, cwd?: string): string {
  if (kind === "file") {
    const path = resolvedPath(target, cwd);
    if (path !== ".." && !path.startsWith("../")) return path;
    throw new Denial(
      "invalid_request",
      "The path leaves a folder that the call doesn't name. Send an absolute path or cwd.",
    );
  }
  if (kind !== "network") return target;
  const url = parsedUrl(target);
  if (url) return url.href;
  throw new Denial("invalid_request", "The target is not a URL. Send a whole one, such as https://example.com/page.");
}

function startsAtBoundary(target: string, prefix: string, boundaries: string): boolean {
  if (!target.startsWith(prefix)) return false;
  return target.length === prefix.length || prefix.endsWith("/") || boundaries.includes(target.charAt(prefix.length));
}

/** For a permit: the target is certainly under the prefix. */
export function surelyUnder(prefix: string): (kind: string, target: string) => boolean {
  const [path, url] = [resolvedPath(prefix), parsedUrl(prefix)?.href ?? prefix];
  return (kind, target) => {
    if (kind === "file") return startsAtBoundary(target, path, "/") && !hasParentSegment(target);
    if (kind === "network") return startsAtBoundary(target, url, "/?#") && !hasParentSegment(target);
    return target.startsWith(prefix) && !hasParentSegment(target);
  };
}

/** For a deny or an escalate: the target is under the prefix in any spelling that a server or a disk may accept. */
export function possiblyUnder(prefix: string): (kind: string, target: string) => boolean {
  const folded = (text: string): string => posix.normalize(percentDecoded(text)).normalize().toLowerCase();
  const path = folded(resolvedPath(prefix));
  const url = folded(parsedUrl(prefix)?.href ?? prefix);
  const text = prefix.toLowerCase();
  const holdsPath: TextTest = isAbsolutePath(prefix)
    ? (target) => startsAtBoundary(target, path, "/")
    : (target) => `/${target}/`.includes(`/${path}/`);
  return (kind, target) => {
    if (kind === "file") return holdsPath(folded(target));
    if (kind === "network") return startsAtBoundary(folded(target), url, "/?#;");
    return target.toLowerCase().startsWith(text) || folded(target).startsWith(text);
  };
}
