import { each, type Reading, type Role } from "../reading.js";
import type { Word } from "../types.js";
import { isLiteral, quote, sliceWord } from "../words.js";

const HERE: Word = { text: "." };
const ONLY_A_REVISION = /^(HEAD|@)$|^[^/.].*(\w\.\.+\w|\.\.$|[~^]\d*$|@\{)/;
const EXCLUDING_PATHSPEC = /^:([!^]|\(exclude\))/;
const FILE_ENDING_OR_PARENT = /\.[a-z]\w*$|\.\./i;
/** Branches, tags and commits usually have such names, and folders don't. */
const USUAL_REF = new RegExp(
  [
    String.raw`^(-|main|master|trunk|develop|HEAD([~^]\d*)*|[\da-f]{7,40}|v?\d+(\.\d+)+)$`,
    String.raw`^((feat|feature|fix|bugfix|hotfix|chore|refactor)[/-]|(origin|claude|codex)/|release/v?\d)[\w./-]*\w$`,
  ].join("|"),
);

/** Reads the operands of a git command, each of which may be a revision, a path, or `revision:path`. */
function revisions(words: Word[], reading: Reading): void {
  const { operands, beforeDashes, program } = reading.parsed;
  const showsContent = program.entry.content || reading.rules.some((rule) => rule.content);
  // Given a path outside the repository, `git diff` compares plain folders, with no ignore rules.
  const outside = program.name === "git diff" && words.some(({ text }) => /^\/|(^|\/)\.\.(\/|$)/.test(text));
  const shown = { recursive: outside ? {} : reading.reach, ...(!showsContent && { namesOnly: true }) };
  const paths = new Set(operands.slice(beforeDashes ?? operands.length));
  let narrowed = false;
  for (const word of words) {
    const colon = paths.has(word)
      ? -1
      : word.text.replace(/\{[^{}]*\}/g, (braces) => "_".repeat(braces.length)).indexOf(":");
    if (EXCLUDING_PATHSPEC.test(word.text) || word.text === ":/") continue;
    if (/^:[(/]/.test(word.text) || (paths.has(word) && word.text.startsWith(":"))) {
      if (showsContent) reading.unknown(`the pathspec ${quote(word)} isn't known`);
    } else if (colon >= 0) {
      const path = sliceWord(word, /^:\d:/.test(word.text) ? 3 : colon + 1);
      const fromRoot = !/^\.\.?\//.test(path.text) && { fromRepositoryRoot: true };
      reading.touch("read", { ...path, text: path.text || "." }, { ...shown, ...fromRoot });
      narrowed ||= words.length === 1;
    } else if (paths.has(word) || word.unknown || !ONLY_A_REVISION.test(word.text)) {
      reading.touch("read", /[*?[]/.test(word.text) ? { ...word, glob: true } : word, shown);
      // Git's own wildcards match at any depth, which the shell's don't.
      narrowed ||= paths.has(word) && !words.some(({ text }) => /[*?[]/.test(text));
    }
  }
  if (!narrowed) reading.touch("read", HERE, { ...shown, fromRepositoryRoot: true });
}

/** The value of `git log -L`, which ends in `:path`. Either part may hold colons, so each split counts. */
function lineRange(word: Word, reading: Reading): void {
  const colons = [...word.text.matchAll(/:/g)].filter(({ index }) => index > 0);
  if (colons.length === 0 || colons.length > 8) reading.unknown(`the range ${quote(word)} isn't known`);
  else for (const { index } of colons) reading.touch("read", sliceWord(word, index + 1));
}

/** `git checkout NAME` discards the changes in NAME if no branch is called that, and the gate can't see the branches. */
function branchOrPath(word: Word, reading: Reading): void {
  const { parsed } = reading;
  const isUsualRef = isLiteral(word) && USUAL_REF.test(word.text) && !FILE_ENDING_OR_PARENT.test(word.text);
  const isRef =
    parsed.beforeDashes === undefined
      ? isUsualRef || ["-b", "-d", "-t", "--orphan"].some((option) => parsed.has(option))
      : parsed.beforeDashes > 0;
  if (!isRef) discard([], reading);
}

function discard(_words: Word[], reading: Reading): void {
  reading.add({ effect: "delete", path: HERE, destroys: true });
}

function configure(_words: Word[], reading: Reading): void {
  if (["--global", "--system", "-f"].some((option) => reading.parsed.has(option))) {
    reading.unknown("it changes git's settings outside the repository's own file");
  } else reading.add({ effect: "write", path: { text: ".git/config" }, fromRepositoryRoot: true });
}

export const GIT_ROLES = {
  revision: revisions,
  "line-range": each(lineRange),
  change: (_words, reading) => reading.add({ effect: "write", path: HERE }),
  discard,
  "branch-or-path": each(branchOrPath),
  "git-config": configure,
} satisfies Record<string, Role>;
