import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Surface } from "./surface.js";

/** Each release has one, and the first has no number. */
export const BASELINES = readdirSync(import.meta.dirname).filter((name) => /^baseline(-\d+)?\.txt$/.test(name));

/** A line for each name, with a tab before its traits. */
export function readBaseline(name = "baseline.txt"): Surface {
  const lines = readFileSync(new URL(name, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
  return new Map(lines.map((line) => line.split("\t")).map(([name, traits]) => [name, traits?.split(" ") ?? []]));
}

export function addBaseline(surface: Surface): void {
  const lines = [...surface].map(([name, traits]) => `${name}\t${traits.join(" ")}`.trimEnd());
  const file = new URL(`baseline-${BASELINES.length + 1}.txt`, import.meta.url);
  writeFileSync(file, `${lines.sort().join("\n")}\n`, { flag: "wx" });
}
