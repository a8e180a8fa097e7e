import { posix } from "node:path";
import { fitsGlob } from "../glob.js";
import { resolvePath } from "../targets/path.js";
import { folded } from "../targets/spelling.js";
import { shellMayMatch } from "./matching/names.js";

/** This matches a root, a drive, a share, and the usual places of homes. */
const ROOT_OR_HOME =
  /^(?:(?:\/mnt(?:\/[a-z])?|\/[a-z]|[a-z]:|\/(?:var|usr|export|system\/volumes\/data))?(?:\/|\/root|\/(?:home|users)(?:\/[^/]+)?)?|\/\/[^/]+(?:\/[^/]+)?)$/i;

export function namesOf(path: string): string[] {
  return path.split("/").filter((name) => name !== "");
}

/** A mandate names these folders of its agents' machine, because the gate can't look at the disk. */
export class KnownFolders {
  readonly home?: string;
  readonly #home?: string[];
  readonly #projects: string[][];

  constructor({ home, projects = [] }: { home?: string; projects?: readonly string[] }) {
    this.home = home && resolvePath(home).normal;
    this.#home = this.home === undefined ? undefined : namesOf(folded(this.home));
    this.#projects = projects.map((project) => namesOf(folded(resolvePath(project).normal)));
  }

  expandHome(path: string): string {
    return this.home !== undefined && /^~(\/|$)/.test(path) ? this.home + path.slice(1) : path;
  }

  /** Returns the innermost project that holds the path, so a worktree and not the repository around it. */
  projectOf(path: string): string | undefined {
    const depth = Math.max(0, ...this.#around(namesOf(folded(path))).map(({ length }) => length));
    if (depth === 0) return undefined;
    return (path.startsWith("/") ? "/" : "") + namesOf(path).slice(0, depth).join("/");
  }

  /** Returns a path's project, or else its folder. A home or a root is too wide to approve, and is never given. */
  folderOf(path: string, isFolder: boolean): string | undefined {
    const folder = this.projectOf(path) ?? (isFolder ? path : posix.dirname(path));
    const isWide = ROOT_OR_HOME.test(folder) || this.holdsHome(namesOf(folded(folder)));
    return /^(\/|[a-z]:\/)/i.test(folder) && !isWide ? folder : undefined;
  }

  /** Returns the names below the innermost project, if there is one. This and the next two take names in lower case. */
  withinProject(names: readonly string[]): string[] | undefined {
    const depths = this.#around(names).map(({ length }) => length);
    return depths.length > 0 ? names.slice(Math.max(...depths)) : undefined;
  }

  holdsProject(names: readonly string[]): boolean {
    return this.#projects.some((project) => mayHold(names, project));
  }

  holdsHome(names: readonly string[]): boolean {
    return this.#home !== undefined && mayHold(names, this.#home);
  }

  #around(names: readonly string[]): string[][] {
    return this.#projects.filter((project) =>
      project.every((name, i) => i < names.length && fitsGlob(name, names[i] ?? "")),
    );
  }
}

function mayHold(outer: readonly string[], inner: readonly string[]): boolean {
  return outer.length <= inner.length && outer.every((name, i) => shellMayMatch(name, inner[i] ?? ""));
}
