import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { checkClaims } from "../../policy/claims.js";
import { withInlineMandate } from "../../policy/compile.js";
import { maskSecrets } from "../../policy/masking.js";
import { passageFinder } from "../../policy/passage.js";
import { possibleLocations } from "../../policy/targets/locations.js";
import { brief, call, deny, NOW, permit, policyWith, verdictOn } from "./builders.js";

const parser = vi.hoisted(() => ({ calls: 0 }));
vi.mock("unbash", async (original) => {
  const unbash = await original();
  const parse = (source) => {
    parser.calls += 1;
    return unbash.parse(source);
  };
  return { ...unbash, parse };
});

const SEEDED = { seed: 20_260_601, numRuns: 150 };
const policy = policyWith([deny({ target_prefix: ["/etc", "~/vault", ".env"] }), permit({ when: "true" })]);
const shell = (command) => brief(verdictOn(policy, call("Bash", { command })));
const filled = (start, filler, length = 32_768) => start.padEnd(length, filler);

describe("a shell line", () => {
  it.each([
    ["$(".repeat(120), "("],
    ["$(".repeat(120), "a"],
    ['"$('.repeat(30), "a "],
    ["echo '' # '\n", "$(a "],
    ["cat <<<'E'\n", "("],
    ["cat <<'E'\nE\n", "("],
    ...[">a", "{a,", "a[ ", "a() ", "`", "$a", "''"].map((filler) => ["", filler]),
  ])("is refused before it is parsed: %#", (start, filler) => {
    const before = parser.calls;
    expect([shell(filled(start, filler)), parser.calls]).toEqual(["deny invalid_request", before]);
  });

  it.each([
    `cd $(git rev-parse --show-toplevel) && cat > "a.js" <<'EOF'\n${"if (a[0]) { $(b).c(`it's`); }\n".repeat(1000)}EOF`,
    `python3 -c '${"print(f(a[0], {1: 2}))\n".repeat(1300)}'`,
    `git commit -m "$(cat <<'EOF'\n${"Fix the reader (again), as it's slow.\n".repeat(200)}EOF\n)"`,
    'echo "$(date)" $(basename "$PWD");'.repeat(25),
  ])("may be long if it is ordinary: %#", (command) => expect(shell(command)).toBe("permit clause_matched"));

  it("never makes the gate fail, however its syntax repeats", () => {
    const piece = fc.constantFrom(
      ..."$( ( (( $ $[ <( { [ [[ ` \" ' <<a @( a=( a() ) } ! if # \\ a ; \n".split(" "),
      " ",
    );
    const run = fc.tuple(fc.array(piece, { minLength: 1, maxLength: 3 }), fc.constantFrom(1, 20, 900));
    fc.assert(
      fc.property(fc.array(run, { maxLength: 3 }), (runs) => {
        expect(shell(runs.map(([pieces, times]) => pieces.join("").repeat(times)).join(""))).not.toContain(
          "internal_fault",
        );
      }),
      SEEDED,
    );
  });
});

it("gives any path a bounded number of readings", () => {
  const piece = fc.constantFrom(..."/ \\ .. ~ $HOME %A% C: file: a * ' %2f ／ /proc/self/root /mnt/c".split(" "));
  const path = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(path, path, (written, cwd) => {
      expect(possibleLocations(written, cwd)?.length).toBeLessThan(200);
      expect(brief(verdictOn(policy, call("write", { path: written }, { cwd })))).not.toContain("internal_fault");
    }),
    SEEDED,
  );
});

it.each([
  ["a path that is too deep to compare", call("write", { path: "/a".repeat(200) }), "deny clause_matched"],
  ["too many amounts", call("pay", { amount: Array(10_001).fill(1) }), "deny invalid_request"],
  ["too many addresses", call("mail", { to: Array(256).fill("a ".repeat(100)) }), "deny invalid_request"],
])("denies %s", (_, action, expected) => expect(brief(verdictOn(policy, action))).toBe(expected));

it("refuses an inline mandate with too many patterns", () => {
  const clauses = [deny({ counterparty: Array.from({ length: 65 }, (_, i) => `*${i}`) })];
  const inline = withInlineMandate(policy, { mandate_id: "m", default: "deny", clauses });
  expect(brief(verdictOn(inline, call("get_x")))).toBe("deny malformed_mandate");
});

it("refuses more quotes than it can search for, and gives up on a text that only repeats itself", () => {
  const text = "a".repeat(500_000);
  const claim = {
    claim_id: "c",
    status: "SUPPORTED",
    sources: Array(10).fill({ source_id: "s", version: "1", quote: "b" }),
  };
  expect(() => checkClaims(Array(4).fill(claim), true, () => ({ text }), NOW)).toThrow(
    expect.objectContaining({ code: "invalid_request" }),
  );
  expect(passageFinder(`${text}b`)(`${"a".repeat(300)}b`)).toBeUndefined();
});

it("masks a whole field that repeats the start of a long secret", () => {
  const action = call("login", { password: `${"a".repeat(300)}b` });
  expect(maskSecrets(policy, { id: "p", action, justification: "a".repeat(8000) }).justification).toBe("[secret]");
});

it("builds the lists of nested loops apart from each other", () => {
  const when = "args.a.map(x, args.a.filter(y, y <= x)) == [[1], [1, 2], [1, 2, 3]]";
  const nested = policyWith([permit({ when })]);
  expect([1, 2].map(() => verdictOn(nested, call("get_x", { a: [1, 2, 3] })).outcome)).toEqual(["permit", "permit"]);
});
