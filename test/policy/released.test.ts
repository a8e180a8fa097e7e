import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadPolicy } from "../../platform/config/load.js";
import { call, deny, permit, policyWith, verdictOn } from "./builders.js";

describe("the released coding template", async () => {
  const policy = await loadPolicy(join(import.meta.dirname, "released/coding.yaml"));
  const on = (action) => {
    const [tool, args] = typeof action === "string" ? ["Bash", { command: action }] : action;
    const { outcome, reasons } = verdictOn(policy, call(tool, args, { cwd: "/path/to/project" }), {
      agent: "claude-code",
    });
    return reasons[0].code === "condition_failed" ? reasons[0].message : outcome;
  };

  it.for(
    [
      "ls -la",
      "cd src && cat a.ts | head -20",
      "git status && git diff HEAD~1 | grep a",
      "git log --oneline main..HEAD",
      "grep -rn 'to do' src test/unit | head",
      "find . -name '*.ts'",
      "wc -l src/*.ts",
      "cat ./src/a.ts ../b.ts .gitignore",
      ["Read", { file_path: "/usr/include/stdio.h" }],
      ["Grep", { pattern: "a", glob: "**/*.{ts,tsx}" }],
      ["Glob", { pattern: "**/*.ts" }],
      ["Edit", { file_path: "src/a.ts" }],
      ["NotebookEdit", { notebook_path: "/path/to/project/a.ipynb" }],
      ["TodoWrite", {}],
      ["AskUserQuestion", {}],
    ].map((action) => [action]),
  )("permits %j", ([action]) => expect(on(action)).toBe("permit"));

  it.for(
    [
      "cat .escbus/secret",
      "cat .esc''bus/secret",
      "echo x > escbus.yaml",
      "cat ~/.claude/./settings.json",
      "escbus key reviewer:me",
      "npx escbus approve esc_1",
      "cd /tmp; ./node_modules/.bin/escbus login",
      ["Read", { file_path: "src/../.ESCBUS/secret" }],
      ["Grep", { pattern: ".", path: ".escbus" }],
      ["Write", { file_path: "escbus.yaml" }],
      ["Edit", { file_path: "/home/me/.claude/settings.local.json" }],
    ].map((action) => [action]),
  )("denies %j", ([action]) => expect(on(action)).toBe("deny"));

  it.for(
    [
      "cat .esc*/secret",
      "head ./.[e]scbus/secret",
      "cat $HOME/x",
      "cd .claude && cat settings.json",
      "grep -r '' .",
      "grep -rn a",
      "grep -r 'a src'",
      "grep --recursive a src/..",
      "cd .. && grep -r a project",
      "grep -d recurse a .",
      "rg --hidden a src",
      "find . -name secret -exec cat {} +",
      "find . -delete",
      "git diff --output=a.ts",
      "git diff --no-index empty .",
      "git diff /tmp/empty .",
      "git diff ../empty .",
      "git -c core.pager=x log",
      "cat /proc/1/environ",
      "npm test",
      ["Grep", { pattern: ".", glob: "secret" }],
      ["Read", { file_path: "/home/me/.ssh/id_ed25519" }],
      ["Write", { file_path: ".git/config" }],
      ["Write", { file_path: "/home/me/.bashrc" }],
      ["WebFetch", { url: "https://example.com" }],
      ["mcp__github__create_issue", {}],
      ["SomeNewTool", {}],
    ].map((action) => [action]),
  )("asks about %j", ([action]) => expect(on(action)).toBe("escalate"));
});

describe("a deny on a command, in a mandate that says nothing of effects", () => {
  const policy = policyWith([
    deny({ command: ["git commit", "git push --force", "rm -rf"] }),
    permit({ verb: ["Bash"] }),
  ]);
  const on = (command) => verdictOn(policy, call("Bash", { command }, { cwd: "/p" })).outcome;

  it.each([
    "git -C /repo commit -m a",
    "git -c user.name=a --no-pager commit",
    "git push origin main --force",
    "git push -f",
    "git push origin +main",
    "bash -c 'git commit'",
    "sh <<'E'\ngit commit\nE",
    "eval 'git commit'",
    "c=commit; git $c",
    "git {commit,-m,a}",
    "echo a | xargs git -C b commit -m",
    "./bin/git -C a commit",
    "rm a -f -r",
  ])("holds for %j", (line) => expect(on(line)).toBe("deny"));

  it.each(["git push", "git log --grep commit", "echo git commit", "git commit-tree a", "rm -f a"])(
    "leaves %j alone",
    (line) => expect(on(line)).toBe("permit"),
  );

  it("gives a line that is too large to follow the verdict that its words give", () => {
    expect(on("for a in {1..60}; do for b in {1..60}; do touch $a.$b; done; done")).toBe("permit");
  });
});

it("judges a target also where a symbolic link takes it", () => {
  const policy = policyWith([permit({ target_prefix: ["/p"] })]);
  const on = (links) => verdictOn(policy, call("write", { path: "/p/out/a", escbus: { links } })).outcome;
  expect([on({}), on({ "/p/out": "/p/build" }), on({ "/p/out": "/etc" })]).toEqual(["permit", "permit", "escalate"]);
});
