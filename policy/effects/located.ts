import { joinedPath, resolvePath } from "../targets/path.js";
import type { FoundEffect } from "./found.js";
import { starred } from "./matching/names.js";

export type Located = Pick<FoundEffect, "joined" | "doubtful" | "glob" | "isFolder"> & { path: string };

/** Resolves a path against a working folder, which is empty if the call names none. */
export function located(written: string, folder: string, isGlob = false): Located {
  const { normal, certain } = resolvePath(written, folder);
  const joined = joinedPath(written, folder);
  // Some shells let ".*" match "..", and the parent of "**" is at no fixed depth.
  const mayClimb = isGlob && /(^|\/)\.(\.?\*|\*\.)\**\/|\*\*\/(.*\/)?\.\.(\/|$)/.test(starredPath(joined));
  return {
    path: normal,
    joined,
    ...((certain === undefined || mayClimb) && { doubtful: true }),
    ...(isGlob && { glob: true }),
    ...(/(^|\/)\.{0,2}$/.test(written) && { isFolder: true }),
  };
}

function starredPath(path: string): string {
  return path.split("/").map(starred).join("/");
}
