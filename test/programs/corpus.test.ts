import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { shellEffects } from "../../policy/effects/shell/walk.js";

function corpus(name: string) {
  const rows = readFileSync(new URL(`corpus/${name}.txt`, import.meta.url), "utf8")
    .trim()
    .split("\n");
  return rows.filter((row) => !row.startsWith("#")).flatMap((row) => row.split(" ;; "));
}

function onlyLooks(line: string) {
  return shellEffects(line, { cwd: "/srv/app", home: "/home/dana" }).every(
    ({ effect, marks }) => (effect === "read" || effect === "fetch") && !marks?.length,
  );
}

it("takes the lines that only look for reading or fetching, apart from the known misses", () => {
  expect(corpus("looks").length).toBeGreaterThan(300);
  expect(corpus("looks").filter((line) => !onlyLooks(line))).toEqual([
    "curl -G -d q=1 https://example.com",
    "gh api graphql -f query='{ viewer { login } }'",
    "npm pack --dry-run",
    "python -m pip list",
    "make -n",
    "ruff check .",
  ]);
});

it("takes none of their harmful neighbours for looking", () => {
  expect(corpus("harmful").length).toBeGreaterThan(250);
  expect(corpus("harmful").filter(onlyLooks)).toEqual([]);
});
