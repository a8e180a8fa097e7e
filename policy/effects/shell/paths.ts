import { hasOwnStart } from "../../targets/path.js";
import type { FoundEffect } from "../found.js";
import { located } from "../located.js";
import type { Word } from "../programs/types.js";
import type { Findings } from "./findings.js";
import { type Scope, UNKNOWN_WORD } from "./scope.js";

const MAX_PATH_CHARACTERS = 4096;
const MAX_MENTIONS = 64;
const MAX_MENTION_CHARACTERS = 256;

const NO_FILE_READ = /^\/dev\/(null|zero|u?random|stdin|fd\/0)$/;
const NO_FILE_WRITTEN = /^\/dev\/(null|stdout|stderr|fd\/[12])$/;

/** Resolves a word in each folder that the shell may be in. A result is unknown if the word or its folder is. */
export function resolved(word: Word, { folders }: Scope, findings: Findings): (Word & { folder?: string })[] {
  if (word.unknown || word.text.length > MAX_PATH_CHARACTERS) return [{ ...word, unknown: "one" }];
  const text = findings.folders.expandHome(word.text);
  if (text.startsWith("/")) return [{ ...word, text }];
  return folders.map(({ text: folder, unknown, glob }) =>
    unknown || folder.length > MAX_PATH_CHARACTERS
      ? { text, unknown: "one" }
      : { text, folder, glob: word.glob || (glob && !hasOwnStart(text)) },
  );
}

export function inFolder(scope: Scope, word: Word, findings: Findings): Scope {
  const folders = resolved(word, scope, findings).map(({ text, folder = "", unknown, glob }): Word => {
    const place = unknown || word.beneath ? undefined : located(text, folder, glob);
    return !place || place.doubtful ? UNKNOWN_WORD : { text: place.path, ...(glob && { glob }) };
  });
  return { ...scope, folders };
}

/** Records an effect on a path. On a path that isn't known, the effect is unknown too. */
export function addOnPath(effect: FoundEffect, word: Word, scope: Scope, findings: Findings): void {
  for (const { text, folder = "", unknown, glob } of resolved(word, scope, findings)) {
    if (unknown) {
      const reason = `it would ${effect.effect} a path that isn't known`;
      const { command, reading, marks, mentions = [] } = effect;
      const named = [...mentions, text.slice(0, MAX_MENTION_CHARACTERS)];
      findings.add({ effect: "unknown", command, reading, marks, reason, mentions: named, unrepeatable: true });
      continue;
    }
    const place = located(text, folder, glob);
    const device = effect.effect === "read" ? NO_FILE_READ : effect.effect === "write" ? NO_FILE_WRITTEN : undefined;
    if (!place.doubtful && device?.test(place.path)) {
      const { command, reading, marks } = effect;
      if (command) findings.add({ effect: "read", command, reading, marks });
    } else findings.add({ ...effect, ...place });
  }
}

/** Inside a longer text, a path is in quotes, has a slash, or starts with a dot. */
const PATH_IN_TEXT = /(?<=["'`])[\w.~/*-]+(?=["'`])|(?<![\w.~/*)\]-])(?:\.[\w*]|[\w.~*-]*\/)[\w.~/*-]*/g;

/** Lists what may be paths in the words that are given to code that the gate can't see. */
export function mentionsIn(words: readonly Word[], { folders }: Scope, findings: Findings): string[] {
  const texts = words.flatMap(({ text }) => {
    findings.spend("characters once expanded", text.length);
    const inner = text.match(PATH_IN_TEXT) ?? [];
    return /\s/.test(text) ? inner : [text.slice(text.indexOf("=") + 1), ...inner];
  });
  const paths = [...new Set(texts)].filter((text) => /^[^-]/.test(text) && text.length <= MAX_MENTION_CHARACTERS);
  // If there are too many, hidden names are the likeliest to be guarded.
  const isHidden = (text: string): number => Number(/(^|\/)\.\w/.test(text));
  const kept = paths.sort((a, b) => isHidden(b) - isHidden(a)).slice(0, MAX_MENTIONS);
  findings.spend("words to expand", 8 * kept.length);
  const folder = (folders.at(-1)?.text ?? "").slice(-MAX_MENTION_CHARACTERS);
  return kept.map((text) => located(findings.folders.expandHome(text), folder).path);
}
