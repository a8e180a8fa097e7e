import { readFileSync, writeFileSync } from "node:fs";
import type { Surface } from "./surface.js";

const FILE = new URL("baseline.txt", import.meta.url);

/** A line for each name, with a tab before its traits. */
export function readBaseline(): Surface {
  const lines = readFileSync(FILE, "utf8").trimEnd().split("\n");
  return new Map(lines.map((line) => line.split("\t")).map(([name, traits]) => [name, traits?.split(" ") ?? []]));
}

export function writeBaseline(surface: Surface): void {
  const lines = [...surface].map(([name, traits]) => `${name}\t${traits.join(" ")}`.trimEnd());
  writeFileSync(FILE, `${lines.sort().join("\n")}\n`);
}
