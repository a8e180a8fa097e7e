import { describe, expect, it } from "vitest";
import { brief, call, deny, escalate, permit, policyWith, verdictOn } from "./builders.js";

const outcome = (clauses, action) => verdictOn(policyWith(clauses), action).outcome;

describe("order", () => {
  it("takes the first match, whether clauses name a verb, a kind or neither", () => {
    const clauses = [
      deny({ when: "args.amount == 1" }, { id: "one" }),
      escalate({ kind: ["transaction"], when: "args.amount <= 2" }, { id: "two" }),
      permit({ verb: ["PAY"], when: "args.amount <= 3" }, { id: "three" }),
      deny({ verb: ["p*"] }, { id: "rest" }),
    ];
    const taken = [1, 2, 3, 4].map((amount) => verdictOn(policyWith(clauses), call("pay", { amount })).clause);
    expect(taken).toEqual(["one", "two", "three", "rest"]);
  });

  it("reads a tool by its exact name before any glob, and else by the first glob", () => {
    const policy = policyWith([], {
      tools: { "a*": { kind: "read" }, "ab*": { kind: "file" }, abc: { kind: "record" } },
    });
    expect(["abc", "abd"].map((tool) => verdictOn(policy, call(tool)).operation.kind)).toEqual(["record", "read"]);
  });

  it("changes the versions when only the order of tool globs changes", () => {
    const [one, other] = [
      policyWith([], { tools: { "a*": { kind: "read" }, "*": { kind: "file" } } }),
      policyWith([], { tools: { "*": { kind: "file" }, "a*": { kind: "read" } } }),
    ];
    expect(one.version).not.toBe(other.version);
    expect(one.mandates[0].ref.version).not.toBe(other.mandates[0].ref.version);
  });

  it("runs `when` only once all else holds", () => {
    expect(outcome([deny({ verb: ["mail"], when: "args.missing" }), permit({ kind: ["read"] })], call("get_x"))).toBe(
      "permit",
    );
  });
});

describe("amounts", () => {
  it.each([
    [0.3, "permit"],
    ["0.300", "permit"],
    [[0.1, 0.2], "permit"],
    ["0.300000000000000000000000000001", "escalate"],
    [0.31, "escalate"],
    [null, "escalate"],
    [[], "escalate"],
  ])("compares %j with a ceiling of 0.3 exactly: %s", (amount, expected) => {
    expect(outcome([permit({ max_amount: { value: "0.3", currency: "EUR" } })], call("pay", { amount }))).toBe(
      expected,
    );
  });

  it("meets no ceiling in another currency", () => {
    const clauses = [permit({ max_amount: { value: 9, currency: "EUR" } }, { preauthorized: true })];
    expect(
      ["EUR", "USD", "eur", null].map((currency) => outcome(clauses, call("wire", { amount: 1, currency }))),
    ).toEqual(["permit", "escalate", "escalate", "escalate"]);
  });

  it.each([
    [1e-7, "0.0000001"],
    [-0, "0"],
    ["007.50", "7.5"],
  ])("writes %j as the plain decimal %s", (amount, value) => {
    expect(verdictOn(policyWith([]), call("pay", { amount })).operation.amount).toEqual({ value, currency: "EUR" });
  });
});

describe("counterparties", () => {
  it.each([
    [{ to: ["a@example.com"], cc: "b@example.com" }, "permit"],
    [{ to: ["a@example.com"], cc: null }, "permit"],
    [{ to: ["a@example.com"], cc: ["b@other.test"] }, "escalate"],
    [{ to: "x@other.test,a@example.com" }, "escalate"],
    [{ to: "x@other.test a@example.com" }, "escalate"],
    [{ to: "x@other.test@example.com" }, "escalate"],
    [{ to: "a@example.com.other.test" }, "escalate"],
    [{ to: [] }, "escalate"],
  ])("needs all of %j to match a permit: %s", (args, expected) => {
    expect(outcome([permit({ counterparty: ["*@example.com"] })], call("mail", args))).toBe(expected);
  });

  it.each([
    ["*@corp.example", "Bo@Corp.Example", "permit"],
    ["bo@CORP.example", "bo@corp.EXAMPLE", "permit"],
    ["bo@corp.example", "Bo@corp.example", "escalate"],
    ["@bo", "@Bo", "escalate"],
    ["acct_1a", "acct_1A", "escalate"],
  ])("ignores case only in the domain, for a permit on %s and %s: %s", (pattern, to, expected) => {
    expect(outcome([permit({ counterparty: [pattern] })], call("mail", { to }))).toBe(expected);
  });

  it.each(["x@bücher.test.", "x@xn--bcher-kva.test", "x@BÜCHER。test"])("finds a denied domain in %s", (to) => {
    expect(outcome([deny({ counterparty: ["*@bücher.test"] })], call("mail", { to }))).toBe("deny");
  });

  it.each([[["a@example.com", "x@other.test"]], ["X@OTHER.test"], ["a@example.com, Eve <x@other.test>"]])(
    "finds a denied address in %j",
    (to) => {
      expect(
        outcome([deny({ counterparty: ["*@other.test"] }), permit({ kind: ["message"] })], call("mail", { to })),
      ).toBe("deny");
    },
  );

  it("denies a list that can't be read in full, and doesn't take it for unset", () => {
    const policy = policyWith([permit({ kind: ["message"] })], {
      tools: { mail: { kind: "message", counterparty: "args.people.map(p, p.email)" } },
    });
    expect(brief(verdictOn(policy, call("mail", { people: [{ email: "a@b.c" }, {}] })))).toBe("deny invalid_request");
    expect(brief(verdictOn(policy, call("mail")))).toBe("permit clause_matched");
  });
});

describe("targets", () => {
  it.each([
    ["/work/app", undefined, "permit"],
    ["src/./a.ts", "/work/app", "permit"],
    ["/work/application/a", undefined, "escalate"],
    ["../other/a", "/work/app", "escalate"],
    ["/work/app/../../etc/passwd", undefined, "escalate"],
    ["/work/app/%2e%2e/x", undefined, "escalate"],
    ["~/.bashrc", "/work/app", "escalate"],
    ["~/../work/app/x", "/", "escalate"],
    ["src/a.ts", undefined, "escalate"],
    ["../a.ts", undefined, "deny"],
  ])("resolves the path %s in %s: %s", (path, cwd, expected) => {
    expect(outcome([permit({ target_prefix: ["/work/app/"] })], call("write", { path }, { cwd }))).toBe(expected);
  });

  it("resolves Windows paths", () => {
    const clauses = [permit({ target_prefix: ["C:\\work"] })];
    expect(
      ["src\\a.ts", "..\\a.ts"].map((path) => outcome(clauses, call("write", { path }, { cwd: "C:\\work" }))),
    ).toEqual(["permit", "escalate"]);
  });

  it.each([
    ["/a/b/.git/config", "deny"],
    ["/a/.GIT", "deny"],
    ["/a/.github/x", "escalate"],
  ])("finds a denied relative prefix at any level of %s: %s", (path, expected) => {
    expect(outcome([deny({ target_prefix: [".git"] })], call("write", { path }))).toBe(expected);
  });

  it.each([
    ["https://API.example.com:443/v1/x", "permit"],
    ["https://api.example.com/v1?q=1", "permit"],
    ["https://api.example.com/v10", "escalate"],
    ["https://api.example.com/v1/%2e%2e/admin", "escalate"],
    ["https://api.example.com/v1/..%2fadmin", "escalate"],
    ["https://api.example.com@other.test/v1", "escalate"],
    ["api.example.com/v1", "deny"],
  ])("parses the URL %s: %s", (url, expected) => {
    expect(outcome([permit({ target_prefix: ["https://api.example.com/v1"] })], call("fetch", { url }))).toBe(expected);
  });

  it.each([
    ["https://a.b.example.com./x", "deny"],
    ["http://me:pw@A.EXAMPLE.com:8080", "deny"],
    ["https://bücher.test/", "deny"],
    ["https://other.test//%41dmin/x", "deny"],
    ["https://other.test/.example.com", "escalate"],
  ])("finds a denied host or prefix in %s: %s", (url, expected) => {
    const clauses = [
      deny({ host: ["*.example.com", "bücher.test"] }),
      deny({ target_prefix: ["https://other.test/admin"] }, { id: "admin" }),
    ];
    expect(outcome(clauses, call("fetch", { url }))).toBe(expected);
  });
});

describe("shell lines", () => {
  const policy = policyWith([
    deny({ command: ["rm", "git push"] }),
    permit({ command: ["cd", "git diff", "grep", "git commit"] }),
  ]);
  const on = (command) => verdictOn(policy, call("Bash", { command })).outcome;

  it.each([
    "git diff | grep a",
    "cd /tmp && git diff --stat; grep 'a;b' *.ts",
    '"git" d\\iff 2>&1',
    "grep a b 2>/dev/null",
    "git commit -m \"$(cat <<'EOF'\nFix `rm` and $(rm x)\nEOF\n)\"",
  ])("permits %j", (command) => expect(on(command)).toBe("permit"));

  it.each([
    "cd /tmp && python3 x.py",
    "git difftool",
    "git diff\npython3 x.py",
    "git diff & python3 x.py",
    "grep $(cd) a",
    "grep `cd` a",
    "grep a <(cd)",
    "grep a $FILE",
    "git diff > out",
    "git diff >& out",
    "grep a < in",
    "PAGER=x git diff",
    "x=1; git diff",
    "grep() { cd; }; grep",
    "for PATH in /tmp; do grep a; done",
    "grep {a,b}",
    "grep a .g$'\\0x'it",
    "./grep a",
    "grep 'unclosed",
    "git diff &&",
    "grep a <<EOF\n$(cd)\nEOF",
    'git commit -m "$(cat <<EOF\n$(cd)\nEOF\n)"',
    "git commit -m \"$(cat <<'EOF'\na\nEOF\npython3 x.py\n)\"",
    "git commit -m \"$(cat <<'EOF'\na\nEOF\npython3 x.py\nEOF\n)\"",
    "git commit -m \"$(cat <<'EOF' > out\na\nEOF\n)\"",
    "# nothing",
    "",
  ])("does not permit %j", (command) => expect(on(command)).toBe("escalate"));

  it.each([
    "cd a; rm b",
    "grep $(rm a) b",
    "grep `rm a` b",
    "/bin/rm a",
    "r''m a",
    "$'\\x72m' a",
    "sudo -u root rm a",
    "X=1 git push",
    "git \"$(cat <<'EOF'\npush\nEOF\n)\"",
  ])("finds the denied command in %j", (command) => expect(on(command)).toBe("deny"));
});
