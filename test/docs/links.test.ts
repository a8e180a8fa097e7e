import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../support/cli.js";

const PAGES = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));

const prose = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");

const linksOf = (page) =>
  [...prose(page).matchAll(/\]\(([^):#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("has no link to a file or a heading that isn't there", () => {
  const broken = ["README.md", ...PAGES].flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ target, anchor = "" }) => `${page}: ${target}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

it("lists every page in the index", () => {
  const listed = linksOf("docs/README.md").map(({ target }) => target);
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual(["docs/README.md"]);
});
