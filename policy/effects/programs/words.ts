import { posix } from "node:path";
import type { Word } from "./types.js";

/** Whether the word is exactly its text. */
export function isLiteral(word: Word): boolean {
  return !word.unknown && !word.glob && !word.beneath;
}

/** Whether the word may turn into several, which would shift the words after it. */
export function expands(word: Word): boolean {
  return Boolean(word.glob || word.beneath || word.unknown === "many");
}

export function sliceWord({ text, unknown, glob }: Word, from: number): Word {
  return { text: text.slice(from), ...(unknown && { unknown }), ...(glob && { glob }) };
}

export function joinWords(folder: Word, path: Word): Word {
  if (path.text.startsWith("/")) return path;
  if (!isLiteral(folder)) return { text: folder.text, unknown: "one" };
  return { ...path, text: `${folder.text.replace(/\/$/, "")}/${path.text}` };
}

export function baseName(path: Word): Word {
  if (path.unknown) return { text: "", unknown: "one" };
  return path.beneath ? { text: "*", glob: true } : { ...path, text: posix.basename(path.text) };
}

/** The word in quotes, for a message. */
export function quote(word: Word): string {
  const cut = word.text.slice(0, 60);
  return `"${cut}${word.unknown || cut !== word.text ? "…" : ""}"`;
}
