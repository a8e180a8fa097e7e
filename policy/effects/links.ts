import { z } from "zod";
import type { JsonObject } from "../../schemas/primitives.js";
import { Denial } from "../denial.js";
import { namesOf } from "./folders.js";
import { type FoundEffect, unknownEffect } from "./found.js";
import { located } from "./located.js";
import { mayMatch, starred } from "./matching/names.js";

const MAX_LINKS = 256;
const MAX_LINKED_EFFECTS = 256;
const Path = z.string().min(1).max(4096);

/** The hook reports the symbolic links that a call may meet in the argument `escbus`. They only ever add to what is judged. */
const Reported = z.object({ links: z.record(Path, Path).default({}), unresolved: z.boolean().optional() });

export interface Links {
  found: { names: string[]; real: string }[];
  areComplete: boolean;
}

export function reportedLinks({ escbus }: JsonObject): Links | undefined {
  if (typeof escbus !== "object" || escbus === null) return undefined;
  const { links, unresolved } = escbus as JsonObject;
  const isSmall = Object.keys(links ?? {}).length <= MAX_LINKS;
  const reported = isSmall ? Reported.safeParse({ links, unresolved }).data : undefined;
  const found = Object.entries(reported?.links ?? {}).map(([path, real]) => ({
    names: namesOf(located(path, "").path),
    real,
  }));
  return { found, areComplete: reported !== undefined && !reported.unresolved };
}

/** Lists where a path really leads, through each link that it is, is under, matches or holds. */
export function realPaths({ path, glob, reach }: Omit<FoundEffect, "effect">, links: Links | undefined): string[] {
  if (path === undefined || !links) return [];
  const names = namesOf(path);
  const patterns = glob ? names.map(starred) : [];
  const fits = (name: string, i: number): boolean =>
    i >= names.length
      ? !!reach || patterns.includes("**")
      : name === names[i] || (!!glob && mayMatch(patterns[i] ?? "", name));
  const met = links.found.filter((link) => link.names.every(fits));
  return [...new Set(met.map((link) => [link.real, ...names.slice(link.names.length)].join("/")))];
}

export function linkedEffects(effects: readonly FoundEffect[], links: Links | undefined): FoundEffect[] {
  const linked: FoundEffect[] = links?.areComplete === false ? [unknownEffect("its links could not be followed")] : [];
  for (const effect of effects) {
    for (const real of realPaths(effect, links)) linked.push({ ...effect, ...located(real, "", effect.glob) });
    if (linked.length > MAX_LINKED_EFFECTS) {
      throw new Denial("invalid_request", `The call follows more than ${MAX_LINKED_EFFECTS} links. Name fewer files.`);
    }
  }
  return linked;
}
