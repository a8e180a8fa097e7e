import { describe, expect, it } from "vitest";
import { BUILT_IN } from "../../policy/effects/programs/entries/index.js";
import { matchesCommand, programTable, readCommand } from "../../policy/effects/programs/index.js";
import { ProgramsSchema } from "../../schemas/programs.js";

const words = (line: string) => line.split(" ").map((text) => ({ text }));
const read = (line: string) => readCommand(words(line));
const paths = (line: string) => read(line).effects.map(({ effect, path }) => `${effect} ${path?.text}`);

describe("the format", () => {
  it("accepts every built-in entry", () => {
    expect(ProgramsSchema.safeParse(BUILT_IN).error?.issues).toBeUndefined();
  });

  it.each([
    { operands: "reed..." },
    { operands: "read... write..." },
    { flags: "all" },
    { open: true },
    { flag: "-a" },
  ])("refuses %j", (entry) => expect(ProgramsSchema.safeParse({ tool: entry }).success).toBe(false));

  it("reads a command by an operator's entry", () => {
    const own = { report: { flags: "-v", operands: "read...", options: { "-o|--out=": "write" } } };
    expect(readCommand(words("report -vob a"), programTable(ProgramsSchema.parse(own))).effects).toEqual([
      { effect: "write", path: { text: "b" } },
      { effect: "read", path: { text: "a" } },
    ]);
  });
});

describe("paths", () => {
  it.each([
    ["grep -e x -f a b", ["read a", "read b"]],
    ["cp a b dir", ["write dir/a", "write dir/b", "read a", "read b"]],
    ["sed -i -e p a", ["read a", "write a"]],
    ["tar czf out.tgz -C sub a", ["write out.tgz", "read a", "read sub/a"]],
    ["jq --rawfile name a . b", ["read a", "read b"]],
    ["git show HEAD:.env", ["read .env"]],
    ["git log -p -- .env", ["read .env"]],
    ["head a -n .env", ["read a", "read .env"]],
  ])("finds those of %s", (line, expected) => expect(paths(line)).toEqual(expected));

  it.each([
    ["grep -r x", {}],
    ["grep -r --include=*.ts x", { include: ["*.ts"] }],
    ["grep -r --exclude=a --include=*.ts x", { include: ["*"] }],
    ["rg x", { skipsHidden: true, skipsIgnored: true }],
    ["rg --hidden x", { skipsIgnored: true }],
    ["rg -g *.{ts,js} x", { include: ["*.ts", "*.js"] }],
    ["rg -t sh x", { include: ["*"], skipsIgnored: true }],
    ["git grep --no-index x", {}],
    ["find . -type f ( -name a -o -name b ) -print", { include: ["a", "b"] }],
    ["find . -name a -o -print", {}],
    ["find . ! -name a", {}],
    ["find . -print -name a", {}],
  ])("knows what %s reaches", (line, reach) => expect(read(line).effects[0]?.recursive).toEqual(reach));

  it("passes a glob on as the folder", () => {
    const folder = { text: "trees/*", glob: true };
    const reading = readCommand([...words("git -C"), folder, ...words("branch --show-current")]);
    expect([reading.folders, reading.effects]).toEqual([[folder], [{ effect: "read" }]]);
  });
});

it("names the host that curl would reach", () => {
  expect(read("curl -d x https://good.example@Other.example:8443/").effects).toEqual([
    { effect: "send", host: "other.example" },
  ]);
});

it.each(["reset --hard", "clean -fd", "checkout -- a", "checkout .", "restore a", "stash drop", "branch -D a"])(
  "marks git %s as destroying work",
  (rest) => expect(read(`git ${rest}`).effects.some(({ destroys }) => destroys)).toBe(true),
);

it.each([
  ["git -C x commit -m a", "git commit"],
  ["npm i zod", "npm install"],
  ["npm run build", "npm run build"],
  ["python -m pytest -x", "python -m pytest"],
  ["terraform plan -out a", "terraform plan"],
])("names %s as %s", (line, command) => expect(read(line).command).toBe(command));

it.each([
  ["git push --force", "git -C x push origin main -f", true],
  ["git push -f", "/usr/bin/git push origin +main", true],
  ["git push --force", "git push -uf origin main", true],
  ["git push --force", "git push --force-w", true],
  ["git push --force", "git push origin main", false],
  ["git push --unheard-of", "git push", false],
  ["git commit", "git log commit", false],
  ["rm -rf", "rm a --recursive --force", true],
  ["terraform destroy", "terraform --dir prod destroy", true],
])("compares the pattern %s with %s", (pattern, line, meets) =>
  expect(matchesCommand(pattern, read(line))).toBe(meets),
);
