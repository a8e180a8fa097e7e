import { posix } from "node:path";
import { each, type Reading, type Role } from "../reading.js";
import type { Word } from "../types.js";
import { baseName, isLiteral, joinWords } from "../words.js";

function onPaths(effect: "read" | "write" | "delete" | "run"): Role {
  return (words, reading) => {
    if (words.length === 0) reading.add({ effect });
    for (const word of words) {
      if (word.text !== "-" || word.unknown || effect === "write" || effect === "delete") reading.touch(effect, word);
      else reading.add({ effect });
    }
  };
}

/** The gate can't see whether a destination is a folder, so both it and each source's name within it are written. */
function into(target: Word, reading: Reading): void {
  // With several destinations, the pairs of a source and a destination would be too many to list.
  if (reading.parsed.values("-t").length > 1) {
    reading.unknown("it has more than one destination");
    reading.touch("write", target, { recursive: {} });
    return;
  }
  const sources = reading.parsed.operands.filter((operand) => operand !== target);
  const isFolder = /(^|\/)\.{0,2}$/.test(target.text) || sources.length > 1;
  const merges = reading.parsed.has("-T") || sources.some(({ text }) => /(^|\/)\.{0,2}$/.test(text));
  if (!isFolder || merges || sources.length === 0) reading.touch("write", target);
  for (const source of sources) reading.touch("write", joinWords(target, baseName(source)), { recursive: {} });
}

/** A link opens its target to later reads and writes. A symbolic one starts from the link's folder, not the command's. */
function link(target: Word, reading: Reading): void {
  const name = reading.parsed.operands.at(-1) ?? target;
  const folders = name === target ? [] : [name, { ...name, text: posix.dirname(name.text) }];
  for (const path of [target, ...folders.map((folder) => joinWords(folder, target))]) {
    reading.touch("read", path, { recursive: {} });
    reading.touch("write", path, { recursive: {} });
  }
}

function backup(suffix: Word, reading: Reading): void {
  if (!isLiteral(suffix) || !/^(~|\.?(bak|backup|orig|old|tmp))?$/.test(suffix.text)) {
    reading.unknown("the backup's name may be that of another file");
  }
}

const both = (first: "read", second: "write" | "delete"): Role =>
  each((word, reading) => {
    reading.touch(first, word);
    reading.touch(second, word);
  });

export const FILE_ROLES = {
  read: onPaths("read"),
  write: onPaths("write"),
  delete: onPaths("delete"),
  run: onPaths("run"),
  list: each((word, reading) => reading.touch("read", word, { namesOnly: true })),
  edit: both("read", "write"),
  move: both("read", "delete"),
  into: each(into),
  link: each(link),
  prefix: each((word, reading) => reading.touch("write", { ...word, text: `${word.text}*`, glob: true })),
  backup: each(backup),
  folder: each((word, reading) => {
    reading.folders.push(word);
    if (word.unknown || word.beneath) reading.unknown("the folder isn't known");
  }),
} satisfies Record<string, Role>;
