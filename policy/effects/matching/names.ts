import { fitsGlob } from "../../glob.js";

/** Secrets aren't kept in files with these endings, so `*.ts` is not taken to reach `.env.ts` or a file in `.ssh`. */
const SOURCE_ENDINGS = new Set(
  `astro c cc cjs clj cpp cs css cts dart erl ex exs go graphql h hpp hs htm html java js jsx kt kts less lua m md mdx
  mjs ml mts php proto py pyi r rb rs rst sass scala scss sol svelte svg swift ts tsx vue zig`.split(/\s+/),
);
const DATA_ENDINGS = new Set("csv gif jpeg jpg json jsonl lock log out pdf png toml txt webp xml yaml yml".split(" "));

const SETTINGS_FOLDERS = new Set(
  `cert certs conf config configs credentials deploy deployment docker env envs environments helm infra infrastructure
  k8s keys ops secrets ssl terraform`.split(/\s+/),
);
const APPLICATION = /^(backend|frontend|apps(\/[^/]+)?)(\/|$)/;

/** Tells whether a folder of a project is one for settings or keys, or is the top of one of its applications. */
export function holdsSettings(names: readonly string[]): boolean {
  const [first = ""] = names.join("/").replace(APPLICATION, "").split("/");
  return first === "" || SETTINGS_FOLDERS.has(first);
}

function endingOf(name: string): string {
  const dot = name.lastIndexOf(".");
  return dot > 0 ? name.slice(dot + 1) : "";
}

export function isSourceName(name: string): boolean {
  return SOURCE_ENDINGS.has(endingOf(name));
}

/** Tells whether a name is surely a file's. A folder can have a dot in its name too, as `example.com` has. */
export function isFileName(name: string): boolean {
  return isSourceName(name) || DATA_ENDINGS.has(endingOf(name));
}

export function hasEnding(name: string): boolean {
  return endingOf(name) !== "";
}

/** Rewrites each wildcard of a name as `*`, which matches all that it did. */
export function starred(name: string): string {
  const [open, close] = [name.indexOf("["), name.lastIndexOf("]")];
  const plain = open >= 0 && close > open ? `${name.slice(0, open)}*${name.slice(close + 1)}` : name;
  return plain.replaceAll("?", "*");
}

const head = (name: string): string => name.slice(0, name.includes("*") ? name.indexOf("*") : undefined);
const tail = (name: string): string => name.slice(name.lastIndexOf("*") + 1);

/** Tells whether some name fits both the agent's pattern and the operator's. */
export function mayMatch(name: string, guarded: string): boolean {
  if (!name.includes("*")) return fitsGlob(guarded, name);
  if (!guarded.includes("*")) return fitsGlob(name, guarded);
  if (isSourceName(name) && guarded.endsWith("*") && guarded !== "*") return aimsAt(name, guarded);
  const [a, b, y, z] = [head(name), head(guarded), tail(name), tail(guarded)];
  return (a.startsWith(b) || b.startsWith(a)) && (y.endsWith(z) || z.endsWith(y));
}

/** In a shell, a wildcard doesn't match the dot that hides a file. */
export function shellMayMatch(name: string, guarded: string): boolean {
  return !(name.startsWith("*") && guarded.startsWith(".")) && mayMatch(name, guarded);
}

const MIN_AIMED_CHARACTERS = 3;

/** Tells whether a pattern spells out so much of a guarded name that it is another way to write it, as `.en?` is. */
export function aimsAt(name: string, guarded: string): boolean {
  const start = head(name).slice(0, MIN_AIMED_CHARACTERS);
  return fitsGlob(guarded, name) || (start.length === MIN_AIMED_CHARACTERS && guarded.startsWith(start));
}

/** Tells whether a pattern that may match a guarded name does so only because it takes any name, any ending, or any data file. */
export function isBroad(name: string, guarded: string): boolean {
  if (name.startsWith("*") && !guarded.startsWith("*") && isFileName(name)) return true;
  return /^\*+$/.test(name) || (name.endsWith("*") && guarded.startsWith("*") && !hasEnding(name));
}
