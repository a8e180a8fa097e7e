import { each, type Reading, type Role } from "../reading.js";
import type { Word } from "../types.js";
import { joinWords } from "../words.js";

const HERE: Word = { text: "." };

function isPacking({ parsed }: Reading): boolean {
  return ["-c", "-r", "-u", "-A"].some((mode) => parsed.has(mode));
}

function archive(word: Word, reading: Reading): void {
  if (word.text === "-" && !word.unknown) return;
  if (/^[^/]*:/.test(word.text)) reading.unknown("an archive with a colon in its name is on another machine");
  reading.touch(isPacking(reading) || reading.parsed.has("--delete") ? "write" : "read", word);
}

/** Each -C holds for the members after it and not for the archive, so members count under every folder reached. */
function members(words: Word[], reading: Reading): void {
  const { parsed } = reading;
  const folders: Word[] = [];
  for (const folder of parsed.values("-C").slice(0, 8))
    folders.push(folders[0] ? joinWords(folders.at(-1) ?? HERE, folder) : folder);
  if (parsed.values("-C").length > 8) reading.unknown("tar changes its folder too often to follow");
  if (parsed.has("-x") && !parsed.has("-O")) {
    for (const folder of folders.length > 0 ? folders : [HERE]) reading.touch("write", folder, { recursive: {} });
  }
  if (!isPacking(reading) && !parsed.has("-d")) return;
  for (const word of words.length > 0 ? words : [HERE]) {
    if (word.text.startsWith("@")) reading.unknown("a member that starts with @ names another archive");
    for (const path of [word, ...folders.map((folder) => joinWords(folder, word))]) {
      reading.touch("read", path, { recursive: reading.reach });
      if (parsed.has("--remove-files")) reading.touch("delete", path, { recursive: {} });
    }
  }
}

export const TAR_ROLES = { "tar-archive": each(archive), "tar-member": members } satisfies Record<string, Role>;
