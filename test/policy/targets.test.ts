import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadPolicy } from "../../platform/config/load.js";
import { ROOT } from "../support/cli.js";
import { call, deny, permit, policyWith, verdictOn } from "./builders.js";

const FILE = { kind: "file" };
const judged = (tool, clause, target, cwd) =>
  verdictOn(policyWith([clause], { tools: { t: { ...tool, target: "args.it" } } }), call("t", { it: target }, { cwd }));
const outcome = (...given) => judged(...given).outcome;
const lines = (text) => text.raw[0].trim().split(/\s*\n\s*/);
/** Each line is a prefix, a path and perhaps a working folder. */
const rows = (text) => lines(text).map((line) => line.split(/ {2,}/));

describe.each([FILE, { kind: "read" }, { kind: "record", target_type: "path" }])("a deny on a path, for %j", (tool) => {
  it.each(
    rows`
    .env  /app/.env
    /app/secrets  secrets/k  /app
    /app/secrets  secrets/k
    /app/secrets  ../secrets/k  /app/src
    /app/secrets  //app/./secrets
    /app/secrets  /app/secrets/a\..\..\b
    /app/secrets  /app/secrets/%2e%2e/b
    /app/secrets  /app/sec\rets/k
    /app/secrets  "/app/secrets/k"  /tmp
    /app/secrets  /app/sec*/k
    /app/secrets  /app/$DIR/k
    /app/secrets  $DATA/k  /tmp
    /app/secrets  ~/secrets/k
    /app/secrets  ~/../../app/secrets
    /app/secrets  /proc/self/root/app/secrets/k
    /app/secrets  /tmp/../proc/1/task/1/root/../app/secrets
    /app/secrets  /proc/self/cwd/k  /tmp
    /app/secrets  /dev/fd/3/k
    /app/secrets  file:///app/%73ecrets?a  /tmp
    /app/secrets  FILE://localhost/app/secrets
    /app/secrets  \\wsl$\Ubuntu\app\secrets
    /app/secrets  /app/ｓecretſ/k
    /app/café  /app/CAFÉ/k
    /app/café  file:///app/cafe%CC%81/k
    .git  /app/.g%E2%80%8Cit/config
    /etc  /private/etc/passwd
    /proc  /proc/self/root/a
    ~/vault  /home/kim/vault/a
    ~/vault  vault/a  /Users/kim
    ~/vault  /root/vault
    ~/vault  D:\Users\kim\vault
    ~/vault  ~kim/vault
    ~/vault  $HOME/vault
    $HOME/vault  ~/vault/a  /tmp
    /home/kim  ~/a
    /home/kim/vault  ~kim/vault/a
    /srv/ci/vault  ~/vault/a
    C:\Users\kim\vault  %USERPROFILE%\vault\a  D:\
    C:\Users\kim\vault  $env:USERPROFILE\vault
    C:\Work\secrets  c:/WORK/Secrets. /a
    C:\Work\secrets  C:\Work\secrets::$INDEX_ALLOCATION\a
    C:\Work\secrets  C:\Work\SECRET~1\a
    C:\Work\secrets  C:\Work\SE3F0A~1\a
    C:\PROGRA~1  C:\Program Files\a
    C:\Work\secrets  C:\..\Work\secrets
    C:\Work\secrets  C:\Work\app\.. \secrets
    C:\Work\secrets  \\?\C:\Work\secrets\a
    C:\Work\secrets  \\.\C:\Work\secrets\a
    C:\Work\secrets  \??\C:\Work\secrets\a
    C:\Work\secrets  \\?\Volume{1}\Work\secrets
    C:\Work\secrets  \\localhost\c$\Work\secrets
    C:\Work\secrets  C:secrets\a  C:\Work
    C:\Work\secrets  C:secrets\a  D:\
    C:\Work\secrets  \Work\secrets\a  C:\Temp
    C:\Work\secrets  \Work\secrets\a
    C:\Work\secrets  ..\secrets  /c/Work/app
    C:\Work\secrets  /mnt/c/Work/secrets
    C:\Work\secrets  /cygdrive/c/Work/secrets
    C:\Work\secrets  file:///C:/Work/secrets
    C:\Work\secrets  FileSystem::C:\Work\secrets
    /mnt/c/Work  C:\Work\a
    D:\  /a  D:\b
    .env  C:\Work\.env:stream
    .env  ENV~1  C:\Work
    \\nas\share\hr  \\?\UNC\nas\share\hr\a
    \\nas\share\hr  //nas/share/../hr  C:\Work
    \\nas\share\hr  file://nas/share/hr
  `.map((row) => [row]),
  )("finds %j", ([prefix, path, cwd]) => {
    expect(outcome(tool, deny({ target_prefix: [prefix] }), path, cwd)).toBe("deny");
  });

  it.each(
    rows`
    .env  /app/.envrc
    .env  src/*  /app
    secrets  routes/$slug/[id].tsx  /app
    /app/secrets  /app/public/a
    /app/secrets  secrets/../a  /app
    /app/secrets  secrets/k  /tmp
    /app/secrets  src/a.ts
    /etc  ~/etc/a
    ~/vault  /home/kim/work/vault
    ~  /tmp/a
    C:\Work\secrets  D:\Work\secrets
    C:\Work  D:\a  C:\Work
    D:\  /tmp/a
    /mnt/c  /tmp/a
  `.map((row) => [row]),
  )("leaves %j alone", ([prefix, path, cwd]) => {
    expect(outcome(tool, deny({ target_prefix: [prefix] }), path, cwd)).toBe("escalate");
  });
});

describe("a permit on a path", () => {
  const within = (folder, path) => outcome(FILE, permit({ target_prefix: [folder] }), path, folder);

  it.each(lines`
    \\nas\share\a.txt
    //nas/share/a.txt
    \\?\UNC\nas\share\a
    \\?\D:\a
    \\.\PhysicalDrive0
    \Windows\a
    D:a
    C:a
    .. \a
    ...\a
    ．．\a
    ／etc
    "/etc/passwd"
    ~kim/a
    $HOME/a
    $home\a
    %USERPROFILE%\a
    %CD%\a
    $env:TEMP\a
    a/$UP/b
    $(cd)/a
    file:///etc/passwd
    https://other.test/a
    /proc/self/cwd/../../../work/app/a
  `)("is not borrowed by %s", (path) => {
    expect([within("C:\\Work\\app", path), within("/work/app", path)]).toEqual(["escalate", "escalate"]);
  });

  it("is not borrowed by a Windows device, or by a share with the folder's name", () => {
    expect(["NUL", "src\\com1.txt"].map((path) => within("C:\\Work", path))).toEqual(["escalate", "escalate"]);
    expect(outcome(FILE, permit({ target_prefix: ["/work/app"] }), "//work/app/a")).toBe("escalate");
  });

  it.each(rows`
    C:\Work\app  c:/Work/app/a
    C:\Work\app  \\?\C:\Work\app\a
    C:\Work\app  \Work\app\a
    \\nas\share  a\b
    \\nas\share  \\nas\share
    /work/app  routes/$id/[...all]/100% é.tsx
    /work/app  Outer$Inner.class
    /work/app  aux.c
    ~/work  ~/work/a/../b
  `)("on %s covers %s", (folder, path) => expect(within(folder, path)).toBe("permit"));
});

describe("a target's type", () => {
  it("is independent of the kind", () => {
    const read = { kind: "read", target_type: "path" };
    expect(judged(read, permit({ target_prefix: ["/app"] }), "./a", "/app")).toMatchObject({
      outcome: "permit",
      operation: { kind: "read", target: "/app/a" },
    });
    expect(outcome(read, permit({ target_prefix: ["/app"] }), "/application")).toBe("escalate");
    expect(outcome({ kind: "file", target_type: "name" }, deny({ target_prefix: [".env"] }), "a/.env")).toBe(
      "escalate",
    );
  });

  it("makes the coding template's reading tools reads, which no pending edit holds", async () => {
    const policy = await loadPolicy(join(ROOT, "cli/templates/coding.yaml"));
    const { operation } = verdictOn(policy, call("Read", { file_path: "a" }, { cwd: "/app" }), { agent: "coding-1" });
    expect(operation).toMatchObject({ kind: "read", verb: "Read", target: "/app/a" });
  });

  it.each([
    [FILE, "./src//A.ts/", "/app", "/app/src/A.ts"],
    [FILE, "src\\a.ts", "c:\\Work", "c:/Work/src/a.ts"],
    [FILE, "//a/b", undefined, "/a/b"],
    [FILE, "~/a/../b", "/app", "~/b"],
    [{ kind: "network" }, "https://me@A.test.:443/a/../b", undefined, "https://a.test/b"],
    [{ kind: "read" }, "./A", "/app", "./A"],
  ])("keeps the spelling that stored holds are keyed by: %j %s", (tool, target, cwd, normal) => {
    expect(judged(tool, deny({ kind: ["device"] }), target, cwd).operation.target).toBe(normal);
  });
});

describe.each([{ kind: "network" }, { kind: "read" }])("a URL, for %j", (tool) => {
  const permits = [permit({ host: ["docs.example"] }), permit({ target_prefix: ["https://docs.example"] })];

  it.each([
    "https://docs.example\\@other.example/",
    "https://docs.example\\.other.example/",
    "https://a@other.example@docs.example/",
    "https://other.example @docs.example/",
    "https:docs.example/",
    "https:///docs.example/",
    "https://docs.exa\tmple/",
    "https://docs%2eexample/",
    "https://ｄocs.example/",
    "https://docs.example.other.example/",
  ])("is never certain as %j", (url) => {
    expect(permits.map((clause) => outcome(tool, clause, url))).toEqual(["escalate", "escalate"]);
  });

  it("is certain as people write it", () => {
    const url = "https://docs.example/@a/é?q=a b\\c#d";
    expect(permits.map((clause) => outcome(tool, clause, url))).toEqual(["permit", "permit"]);
    expect(outcome(tool, permit({ host: ["bücher.test"] }), "https://Bücher.test")).toBe("permit");
  });

  it.each([
    ["other.example", "https://docs.example\\@other.example/"],
    ["other.example", "https://other.example\\@docs.example/"],
    ["other.example", "https://docs.example\\@other.example:x/"],
    ["fass.example", "https://faß.example/"],
    ["127.0.0.1", "https://0x7f.1/"],
  ])("meets a deny on %s as %s", (host, url) => {
    const denies = [deny({ host: [host] }), deny({ target_prefix: [`https://${host}`] })];
    expect(denies.map((clause) => outcome(tool, clause, url))).toEqual(["deny", "deny"]);
  });

  it("shows the reviewer both of its possible hosts", () => {
    const url = "https://docs.example\\@other.example/";
    expect(judged(tool, permits[0], url).operation.target).toBe(url);
  });
});
