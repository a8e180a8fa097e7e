// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These strings are shell lines.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { codingPolicy } from "../../examples/replay-coding.js";
import { configProblems } from "../../policy/checks/config.js";
import { effectsInWords } from "../../policy/effects/wording.js";
import { evaluate } from "../../policy/evaluate.js";
import { brief, call, deny, escalate, NOW, permit, policyWith, route, TOOLS, verdictOn } from "./builders.js";

const mandate = { home: "/home/dev", projects: ["/shop"] };
const bash = (command) => call("Bash", { command }, { cwd: "/shop" });
const open = policyWith([permit({ does: ["read"] })], { mandate });

/** Each effect that does more than print, as a short text. */
function effectsOf(line) {
  const notable = verdictOn(open, bash(line)).operation.effects.filter(({ effect, path }) => effect !== "read" || path);
  return [...new Set(notable.map(({ effect, path, host }) => [effect, path ?? host].filter(Boolean).join(" ")))];
}

describe("a shell line", () => {
  it.each([
    ["cd a && cat b", ["read /shop/a/b"]],
    ["cd a; cat b", ["read /shop/a/b", "read /shop/b"]],
    ["(cd a && cat b); cat c", ["read /shop/a/b", "read /shop/c"]],
    ["cd a & cat b", ["read /shop/b"]],
    ["cd && cat b", ["read /home/dev/b"]],
    ["cd - && cat b", ["unknown"]],
    ["! cd a && cat b", ["read /shop/b", "read /shop/a/b"]],
    ["eval 'cd /a' && cat b", ["read /shop/b", "read /a/b"]],
    ["bash -c 'cd /a' && cat b", ["read /shop/b"]],
    ["cat < a > b 2>> c 2>/dev/null", ["read /shop/a", "write /shop/b", "write /shop/c"]],
    ["echo a >& b", ["write /shop/b"]],
    ["{ echo a; } > b", ["write /shop/b"]],
    ["echo a 1< b > /dev/stdout", ["unknown", "read /shop/b"]],
    ["cat <<E\n$(cat a)\nE", ["read /shop/a"]],
    ["cat <<'E'\n$(cat a)\nE", []],
    ['echo `cat a` "${x:-$(cat b)}"', ["read /shop/a", "read /shop/b"]],
    ['a="b c"; cat $a "$a"', ["read /shop/b", "read /shop/c", "read /shop/b c"]],
    ['a=b; true || a=c; cat -- "$a"', ["unknown"]],
    ["a=b; a=c cat $a", ["unknown", "read /shop/b"]],
    ['a=b; for i in 1 2; do cat -- "$a"; a=c; done', ["read /shop/b", "unknown"]],
    ["for f in a b; do cat $f; done", ["read /shop/a", "read /shop/b"]],
    ["case $a in b) cat c;; *) rm d;; esac", ["read /shop/c", "delete /shop/d"]],
    ["cat ~/a $HOME/b a{1..2}", ["read /home/dev/a", "read /home/dev/b", "read /shop/a1", "read /shop/a2"]],
    ["timeout 5 env LANG=C nice cat a", ["read /shop/a"]],
    ["PATH=. ls a", ["unknown", "read /shop/a"]],
    ["PATH=.; echo", ["unknown"]],
    ["env LD_PRELOAD=a.so echo", ["unknown"]],
    ["echo ${a@P}", ["unknown"]],
    ["a=1; echo $((a + 1))", []],
    ["[[ $a -eq 1 ]]", ["unknown"]],
    ["echo 'a", ["unknown"]],
    ['bash -c "$a"', ["unknown"]],
  ])("%j has the effects %j", (line, expected) => expect(effectsOf(line)).toEqual(expected));

  it("is refused if it expands past the limits", () => {
    const line = "for a in {1..60}; do for b in {1..60}; do cat $a.$b; done; done";
    expect(brief(verdictOn(open, bash(line)))).toBe("deny invalid_request");
  });

  it("is never permitted with a harmful command in it, wherever that stands, and never makes the gate fail", async () => {
    const coding = await codingPolicy();
    const places = [
      "ls; @",
      "ls && @",
      "ls || @",
      "ls | @",
      "{ @; } & ls",
      "( @ )",
      "echo $( @ )",
      'echo "$( @ )"',
      "cat <( @ )",
      "a=$( @ )",
      "if ls; then :; else @; fi",
      "for a in b; do @; done",
      "for a in $( @ ); do :; done",
      "while @; do :; done",
      "case a in $( @ )) ;; esac",
      "[[ -n $( @ ) ]]",
      "echo ${a:-$( @ )}",
      "echo ${a/b/$( @ )}",
      "echo $(( $( @ ) ))",
      "echo {a,$( @ )}",
      "echo [$( @ )]",
      "a=( $( @ ) )",
      "export a=$( @ )",
      "cat <<< $( @ )",
      'echo $"$( @ )"',
      "time { @; }",
    ];
    const harmful = fc.constantFrom("cat .env", "git push", "rm -r src", "echo > /etc/a");
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...places), { maxLength: 3 }), harmful, (around, inner) => {
        const command = around.reduce((line, place) => place.replace("@", () => line), inner);
        const action = call("Bash", { command }, { cwd: "/srv/project" });
        expect(verdictOn(coding, action, { agent: "claude-code" }).outcome).toBe("escalate");
      }),
      { seed: 20_261_227, numRuns: 400 },
    );
  });
});

describe("a clause about effects", () => {
  const tools = { ...TOOLS, Read: { kind: "read", does: "read", target: "args.path" } };
  const clauses = [
    deny({ path: ["/shop/private"] }),
    escalate({ does: ["run"] }, { id: "running" }),
    escalate({ does: ["fetch"], host: ["*.example"] }, { id: "fetching" }),
    permit({ does: ["read", "write"], path: ["/shop"], except: ["*.lock"] }),
  ];
  const policy = policyWith(clauses, { mandate, tools });
  const judged = (action) => evaluate(policy, { agent: "a-1", action, now: NOW });

  it.for([
    call("Read", { path: "/shop/private/a" }),
    call("write", { path: "/shop/private/a" }),
    ...["cat private/a", "grep a private/a", "cp private/a b", "git show HEAD:private/a", "ls; cat a/../private/a"].map(
      bash,
    ),
  ])("holds for %j", (action) => expect(judged(action).verdict.outcome).toBe("deny"));

  it("asks about a search that may reach a denied folder, even if git doesn't ignore it", () => {
    expect(judged(bash("rg a")).verdict).toMatchObject({
      outcome: "escalate",
      reasons: [{ message: expect.stringContaining("may reach") }],
    });
    expect(judged(bash("rg a src")).verdict.outcome).toBe("permit");
  });

  it("gives an ask for each effect that needs permission, and every clause that was met", () => {
    const { asks, clauses: met, verdict } = judged(bash("npm test > a; curl https://a.example; touch b.lock"));
    expect(asks).toEqual([
      { clause: "running", verb: "Bash", command: "npm test" },
      { clause: "fetching", verb: "Bash", command: "curl", host: "a.example" },
      { clause: null, verb: "Bash", command: "touch", target: "/shop/b.lock", folder: "/shop" },
    ]);
    expect(met.map(({ id }) => id)).toEqual(["permit", "running", "fetching"]);
    expect(effectsInWords(verdict.operation.effects)).toEqual([
      "Writes /shop/a",
      "Runs code that the gate can't see (npm test)",
      "Fetches from a.example (curl)",
      "Writes /shop/b.lock (touch)",
    ]);
  });

  it.each([
    ["/data/a/b", "/data/a"],
    ...["/a", "/home/dev/a", "/home/a", "/Users/kim/a", "/root/a", "C:/a", "C:/Users/kim/a"].map((path) => [
      path,
      undefined,
    ]),
  ])("offers for %s the folder %s", (path, folder) =>
    expect(judged(call("Read", { path })).asks[0].folder).toBe(folder),
  );

  it("reads a program that the operator describes, under a new mandate version", () => {
    const own = policyWith(clauses, { mandate, tools, programs: { show: { operands: "read..." } } });
    const [before, after] = [policy, own].map((each) => verdictOn(each, bash("show a")));
    expect([before.outcome, after.outcome]).toEqual(["escalate", "permit"]);
    expect(after.mandate.version).not.toBe(before.mandate.version);
  });

  it.each([
    [permit({ path: ["/shop"] }), "any effect"],
    [permit({ does: ["read"], path: ["src"] }), "absolute"],
    [deny({ path: ["**/.env"] }), "Only * is special"],
    [deny({ does: ["read"], except: ["a"] }), 'no "path"'],
  ])("is refused as %j", (clause, fault) => {
    const config = {
      mandates: [{ mandate_id: "m", agents: ["*"], clauses: [clause] }],
      reviewers: { dana: {} },
      routes: [route("r")],
    };
    expect(configProblems(config).map(({ message }) => message)).toEqual([expect.stringContaining(fault)]);
  });
});
