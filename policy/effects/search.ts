import { braceAlternatives } from "./braces.js";
import type { KnownFolders } from "./folders.js";
import { type FoundEffect, unknownEffect } from "./found.js";
import { type Located, located } from "./located.js";

const MAX_FILTERS = 64;

/**
 * Gives the effects of a tool that lists or searches a folder. A search skips what git ignores, but a filter overrides
 * that, as ripgrep's `--glob` does.
 */
export function searchEffects(
  does: "list" | "search",
  written = ".",
  cwd: string,
  given: readonly string[] = [],
  folders: KnownFolders,
): FoundEffect[] {
  const start = located(written, cwd);
  const listing: FoundEffect = { effect: "read", ...start, names_only: true, isFolder: true };
  const filters = given.flatMap((text) => text.split(/\s+/)).map(braceAlternatives);
  const globs = filters.flatMap((texts) => texts?.flatMap((text) => text.split(",")) ?? []);
  if (filters.includes(undefined) || globs.length > MAX_FILTERS || globs.some((text) => text.includes("\\"))) {
    return [listing, unknownEffect("the filter is too intricate to follow")];
  }
  const included = globs.filter((text) => text !== "" && !text.startsWith("!"));
  if (included.length === 0)
    return [does === "list" ? listing : { effect: "read", ...start, reach: { skipsIgnored: true } }];
  return [listing, ...included.flatMap((filter) => filterEffects(does, folders.expandHome(filter), start))];
}

function filterEffects(does: "list" | "search", filter: string, start: Located): FoundEffect[] {
  const names = filter.split("/");
  const last = names.at(-1) ?? "";
  const firstWildcard = filter.includes("/") ? names.findIndex(isWildcard) : 0;
  // The tool starts where the wildcards do, and a filter with no slash holds in every folder.
  // A plain name after them may be a guarded one, and may be a folder's.
  const fixed = firstWildcard < 0 ? names : [...names.slice(0, firstWildcard), ""];
  const plain = names.filter((name) => !isWildcard(name));
  return [fixed, plain].map((path) => ({
    effect: "read",
    ...located(path.join("/") || ".", start.path),
    ...(start.doubtful && { doubtful: true }),
    ...(does === "list"
      ? { names_only: true }
      : { reach: isWildcard(last) || path === fixed ? { include: [last] } : {} }),
  }));
}

function isWildcard(name: string): boolean {
  return /[*?[]/.test(name);
}
