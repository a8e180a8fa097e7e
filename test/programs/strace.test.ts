import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import type { FoundEffect } from "../../policy/effects/found.js";
import { programTable } from "../../policy/effects/programs/index.js";
import { shellEffects } from "../../policy/effects/shell/walk.js";
import { glob } from "../../policy/glob.js";

const LINES = Number(process.env.STRACE_LINES ?? 150);
const FILES = [
  "a.txt",
  "b.txt",
  "1",
  "x",
  ".env",
  "ignored.log",
  "src/c.ts",
  "src/d.md",
  "src/.hidden",
  "src/deep/e.ts",
];
/** Each command gets generated options in the place of %. */
const COMMANDS = `cat % a.txt src/c.ts;head % a.txt;tac % a.txt;nl % a.txt;wc % a.txt b.txt;od % a.txt;cut % -c1 a.txt
  sort % a.txt b.txt;uniq % a.txt;paste % a.txt b.txt;comm % a.txt b.txt;join % a.txt b.txt;fold % a.txt;pr % a.txt
  shuf % a.txt;sha256sum % a.txt;base64 % a.txt;ls % src;du % src;stat % a.txt;diff % a.txt b.txt;diff % src src/deep
  cmp % a.txt b.txt;grep % x a.txt;grep -r % x src;grep -r --include='*.ts' % x;grep -r --exclude=.env % x .
  sed % 'r b.txt' a.txt;sed % -e p a.txt;awk % 1 a.txt;jq % . a.txt;rg % x .;rg -g '*.ts' % x .;rg -t ts % x .
  tar -cf - % src;find src -name '*.ts' -exec cat {} +;find . -name '*.md' | xargs % cat;git log % -- src;git diff %
  git grep % x;git show % HEAD:a.txt;git status %;git blame % a.txt;git branch %;git tag %;git ls-files %`.split(
  /;|\n\s*/,
);
const FORMS = ["%", "% | wc -l", "(%) 2>/dev/null", "env LC_ALL=C %", "cd src/.. && %", "% < b.txt", 'echo "$(%)"'];

const home = realpathSync(mkdtempSync(join(tmpdir(), "escbus-strace-")));
const cwd = join(home, "project");
const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };

beforeAll(() => {
  for (const file of FILES) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), '"x"\n');
  }
  writeFileSync(join(cwd, ".gitignore"), ".env\n*.log\n");
  const setUp =
    "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && echo 2 >> a.txt";
  execFileSync("bash", ["-c", setUp], { cwd, env });
});
afterAll(() => rmSync(home, { recursive: true }));

function linesOf(command: string) {
  const [name = "", subcommand = ""] = command.replace(/^.*\| /, "").split(" ");
  const program = programTable().get(name);
  const spellings = [...((program?.subcommand(subcommand) ?? program)?.options ?? [])].flatMap(
    ([spelling, { takes }]) => {
      if (takes === "==") return [`${spelling} x 1`];
      if (takes !== "=") return [spelling.replace("NUMBER", "1")];
      return [`${spelling} 1`, `${spelling}${spelling.startsWith("--") ? "=" : ""}x`];
    },
  );
  return fc
    .tuple(fc.array(fc.constantFrom("", ...spellings), { maxLength: 2 }), fc.constantFrom(...FORMS))
    .map(([options, form]) => form.replace("%", () => command.replace("%", options.join(" "))));
}

function trace(line: string) {
  const log = join(home, "trace");
  const options = ["-f", "-y", "-z", "-qq", "-o", log, "-e", "trace=%file"];
  spawnSync("strace", [...options, "timeout", "10", "bash", "-c", line], { cwd, env, stdio: "ignore" });
  const calls = readFileSync(log, "utf8").split("\n");
  const opened = calls.flatMap((call) => {
    const path = /^\d+ +open.* = \d+<(.*)>$/.exec(call)?.[1];
    return path?.startsWith(`${cwd}/`) ? [{ path, writes: /O_WRONLY|O_RDWR/.test(call) }] : [];
  });
  const changes = calls.filter((call) => /^\d+ +(unlink|rename|mkdir|rmdir|f?chmod|symlink|link|truncate)/.test(call));
  // Git keeps its own folder up to date, and searches consult the ignore rules.
  return {
    opened: opened.filter(({ path }) => !/\/\.git(\/|ignore$)/.test(path) && !statSync(path).isDirectory()),
    changes: changes.filter((call) => !call.includes(".git/")),
  };
}

function covers({ path = "", reach }: FoundEffect, file: string) {
  if (path === file) return true;
  if (!reach || !path || !file.startsWith(`${path}/`)) return false;
  const named = (globs?: string[]) => globs?.some((pattern) => glob(pattern)(basename(file)));
  const hidden = reach.skipsHidden && /(^|\/)\./.test(relative(path, file));
  const ignored = reach.skipsIgnored && /\.(env|log)$/.test(file);
  return named(reach.include) !== false && !named(reach.exclude) && !hidden && !ignored;
}

it("lists every file that a harmless line really opens, and such a line changes nothing", {
  timeout: LINES * 2000,
}, () => {
  const installed = COMMANDS.filter((command) => spawnSync("which", [command.split(" ")[0] ?? ""]).status === 0);
  const harmless = fc.oneof(...installed.map(linesOf)).filter((line) => {
    return shellEffects(line, { cwd, home }).every(({ effect }) => effect === "read");
  });
  let filesOpened = 0;
  const missed = fc.sample(harmless, { seed: 16, numRuns: LINES }).flatMap((line) => {
    // Git opens files to see whether they changed, even where it prints only their names.
    const effects = shellEffects(line, { cwd, home }).filter((one) => !one.names_only || line.includes("git "));
    const { opened, changes } = trace(line);
    filesOpened += opened.length;
    const unlisted = opened.filter(({ path, writes }) => writes || !effects.some((one) => covers(one, path)));
    return [...unlisted.map(({ path }) => relative(cwd, path)), ...changes].map((what) => `${line}: ${what}`);
  });
  expect(missed).toEqual([]);
  expect(filesOpened).toBeGreaterThan(LINES / 2);
});
