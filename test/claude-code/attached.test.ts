import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { actionFor, readCall } from "../../sdk/hooks/call.js";

const root = realpathSync(mkdtempSync(join(tmpdir(), "escbus-links-")));
const [cwd, outside] = [join(root, "project"), join(root, "outside")];
for (const folder of [join(cwd, "src"), join(outside, "deep")]) mkdirSync(folder, { recursive: true });
const LINKS = { out: "../outside/deep", "src/my link": join(outside, "new"), "src/chain": "../out/x", loop: "loop" };
for (const [path, target] of Object.entries(LINKS)) symlinkSync(target, join(cwd, path));
for (const file of ["job.sh", "job", "src/tool.py", "data.json", ".env"])
  writeFileSync(join(cwd, file), `echo ${file}`);
afterAll(() => rmSync(root, { recursive: true }));

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
async function proposed(tool_name, tool_input) {
  return (await actionFor(readCall({ tool_name, tool_input, cwd }).call, new AbortController().signal)).arguments;
}
const attached = async (command) => (await proposed("Bash", { command })).escbus;

describe("links", () => {
  it.each([
    ["Write", { file_path: join(cwd, "out/a/new.txt") }, "out", "deep"],
    ["write_file", { file_path: "src/my link" }, "src/my link", "new"],
    ["Read", { file_path: join(cwd, "src/chain") }, "src/chain", "deep/x"],
    ["apply_patch", { command: "*** Begin Patch\n*** Add File: out/a\n+x\n*** End Patch" }, "out", "deep"],
    ["run_shell_command", { command: "cat chain", dir_path: "src" }, "src/chain", "deep/x"],
    ["Monitor", { command: "tail -f out/log" }, "out", "deep"],
  ])("are resolved for %s", async (tool, input, link, target) => {
    expect((await proposed(tool, input)).escbus).toEqual({ links: { [join(cwd, link)]: join(outside, target) } });
  });

  it.each([
    "echo x >'src/my link'",
    "cd src && echo x > my\\ link",
    "cat src/m*",
    "cat src/{a,my\\ link}",
    'for d in a src; do cat "$d/my link"; done',
    `bash -c 'cat "src/my link"'`,
    `echo "$(cat 'src/my link')"`,
    "sort --output='src/my link'",
    "git -C src add 'my link'",
    "# it's fine\ncat 'src/my link' # isn't it",
  ])("are resolved in %j", async (line) => {
    expect((await attached(line)).links[join(cwd, "src/my link")]).toBe(join(outside, "new"));
  });

  it("decide what `..` means", async () => {
    expect((await attached("cat out/../x")).links).toEqual({ [join(cwd, "x")]: join(outside, "x") });
  });

  it("are called unresolved when they go round", async () => {
    expect((await attached("cat loop")).unresolved).toBe(true);
  });

  it("can't be supplied by the model, and an ordinary call has none", async () => {
    const command = "cat data.json job.sh > /dev/stdout";
    expect(await proposed("Bash", { command, escbus: { links: { "/etc": cwd } } })).toEqual({ command });
  });
});

describe("scripts", () => {
  it.each([
    ["sh job.sh data.json", "job.sh"],
    ["./job", "job"],
    ["X=1 timeout 5 bash -e job > data.json", "job"],
    ["sh < job", "job"],
    ["cat job | sh", "job"],
    [". ./job.sh", "job.sh"],
    ["cd src; uv run tool.py", "src/tool.py"],
    ["bash -c 'python3 src/tool.py'", "src/tool.py"],
    ["awk -f job data.json", "job"],
  ])("are bound and shown for %j", async (line, file) => {
    const text = `echo ${file}`;
    expect(await attached(line)).toEqual({
      scripts: { [join(cwd, file)]: { sha256: sha256(text), bytes: text.length, text } },
    });
  });

  it("are bound and not shown if they may hold secrets", async () => {
    expect((await attached("source .env")).scripts).toEqual({
      [join(cwd, ".env")]: { sha256: sha256("echo .env"), bytes: 9 },
    });
  });

  it("don't include an interpreter's data", async () => {
    expect(await attached("python3 -m json.tool data.json")).toBeUndefined();
  });
});

describe("large content", () => {
  const content = "é".repeat(300_000);
  const summary = (text) => ({ sha256: sha256(text), bytes: Buffer.byteLength(text), beginning: text.slice(0, 4000) });

  it("gives way to its size and its digest", async () => {
    expect(await proposed("MultiEdit", { edits: [{ old_string: "a", new_string: content }] })).toEqual({
      edits: [{ old_string: "a", new_string: 600_000 }],
      escbus: { large: { "edits.0.new_string": summary(content) } },
    });
  });

  it("leaves a patch the names of its files, and a shell line whole", async () => {
    const command = `*** Add File: a\n+${content}\n*** Delete File: b`;
    expect(await proposed("apply_patch", { command })).toEqual({
      command: "*** Add File: a\n*** Delete File: b",
      escbus: { large: { command: summary(command) } },
    });
    expect(await proposed("Bash", { command: `echo ${content}` })).toEqual({ command: `echo ${content}` });
  });
});
