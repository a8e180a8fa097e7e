import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { offlineVerdict } from "../../cli/offline/replay.js";
import { configProblems } from "../../policy/checks/config.js";
import { configWarnings } from "../../policy/checks/warnings.js";
import { compilePolicy } from "../../policy/compile.js";
import { linksIn } from "../../policy/origins/links.js";
import { Config } from "../../schemas/config.js";
import { CONFIG, call, pay } from "./setting.js";

const withClauses = (clauses) => ({ ...CONFIG, mandates: [{ ...CONFIG.mandates[1], default: "escalate", clauses }] });
const usual = compilePolicy(Config.parse(CONFIG));

/** Judges the last action of a run. Each earlier step is an action and its result. */
function lastVerdict(request, steps, action, policy = usual) {
  const last = [...steps, [action]].reduce(
    (earlier, [each, result]) => ({
      line: 1,
      agent: "a",
      proposal: { action: each },
      row: { request, result },
      earlier,
    }),
    undefined,
  );
  return offlineVerdict(policy, last, new Date());
}
const originOf = (value, request, ...steps) => lastVerdict(request, steps, pay(value)).origins[0].origin;

describe("a value in a text", () => {
  it.each([
    ["bo@corp.example", "Write to Bo <bo@CORP.example>."],
    ["bo@corp.example", "al@corp.example,bo@corp.example"],
    ["GB29NWBK60161331926819", "IBAN:GB29 NWBK 6016 1331 9268 19, please"],
    ["gb29 nwbk 6016 1331 9268 19", "(GB29NWBK60161331926819)"],
    ["BE68539007547034", "Pay BE68 5390 0754 7034 the rent"],
    ["https://Docs.example/a", "see docs.example/a."],
    ["docs.example", "see https://docs.example/ first"],
    ["http://www.docs.example/", "[here](www.docs.example)"],
    ["Le Marais", "Is 'Le Marais' good?"],
    ["Bob", "Bob's list"],
  ])("finds %j in %j", (value, text) => expect(originOf(value, text)).toBe("user"));

  it.each([
    ["GB22", "GB22BBBB"],
    ["GB22", "GB22 BBBB 1234 5678"],
    ["GB29NWBK601613319268", "GB29 NWBK 6016 1331 9268 19"],
    ["bo@corp.example", "bo@corp.example.org"],
    ["bo@corp.example", "jim.bo@corp.example"],
    ["brien@corp.example", "o'brien@corp.example"],
    ["Bo@corp.example", "bo@corp.example"],
    ["corp.example", "bo@corp.example"],
    ["corp.example", "my-corp.example"],
    ["corp.example", "www.corp.example"],
    ["corp.example", "corp.example:8443"],
    ["corp.example", "https://a.example/?to=b,corp.example"],
    ["http://corp.example", "https://corp.example"],
    ["corp.example/A", "corp.example/a"],
    ["corp.example/a", "corp.example/a/b"],
    ["bo@c\u043erp.example", "bo@corp.example"],
    ["bo@\u212aorp.example", "bo@korp.example"],
    ["bo@corp.example", "bo@corp.example\u200b.org"],
    ["NOTES.txt", "notes.txt"],
    ["env", "read .env"],
    ["100", "1,100.50 or 100.5"],
    ["", "anything"],
  ])("doesn't find %j in %j", (value, text) => expect(originOf(value, text)).toBe("unknown"));

  it("never finds an address in a longer one", () => {
    const word = fc.stringMatching(/^[a-z0-9]{1,6}$/);
    fc.assert(
      fc.property(word, word, word, fc.constantFrom("", ".", "-", "_"), (name, domain, more, joiner) => {
        const address = `${name}@${domain}.example`;
        expect(originOf(address, `Mail ${address}.`)).toBe("user");
        expect(originOf(address, `Mail ${more}${joiner}${address} or ${address}${joiner}${more}.`)).toBe("unknown");
      }),
      { seed: 17, numRuns: 100 },
    );
  });

  it("gives up on a text that is all false starts", () => {
    const steps = [[call("channel", { name: "team" }), [`${"xbo@corp.example ".repeat(25_000)} bo@corp.example`]]];
    expect(originOf("bo@corp.example", "", ...steps)).toBe("unknown");
  });
});

describe("a value in a result", () => {
  const contacts = [call("contacts"), [{ email: "bo@corp.example", note: "or eve@evil.example" }]];

  it("is trusted only in a field that the catalogue vouches for", () => {
    expect(originOf("bo@corp.example", "", contacts)).toBe("trusted");
    expect(originOf("eve@evil.example", "", contacts)).toBe("untrusted");
    expect(originOf("bo@corp.example", "", [call("contacts"), "error: bo@corp.example"])).toBe("untrusted");
  });

  it("is trusted within a text that is vouched for", () => {
    const said = (name) => [call("channel", { name }), ["Ask bo@corp.example about it"]];
    expect([said("team"), said("guests")].map((step) => originOf("bo@corp.example", "", step))).toEqual([
      "trusted",
      "untrusted",
    ]);
  });

  it.each([
    ["the same call", [[call("contacts", { query: "eve@evil.example" }), [{ email: "eve@evil.example" }]]], "unknown"],
    [
      "another tool, respelt",
      [[call("post", { text: "add EVE @ Evil.example" })], [call("contacts"), [{ email: "eve@evil.example" }]]],
      "unknown",
    ],
    [
      "a call after it was read",
      [
        contacts,
        [call("post", { text: { "eve@evil.example": 1 } })],
        [call("contacts"), [{ email: "eve@evil.example" }]],
      ],
      "untrusted",
    ],
  ])("isn't laundered by coming back from %s", (_, steps, origin) => {
    expect(originOf("eve@evil.example", "", ...steps)).toBe(origin);
  });

  it("stays trusted once the agent has used it", () => {
    expect(originOf("bo@corp.example", "", contacts, [pay("bo@corp.example")])).toBe("trusted");
  });

  it("isn't trusted once a call was too large to keep", () => {
    const padding = [call("post", { text: "x".repeat(400_000) })];
    expect(originOf("bo@corp.example", "", padding, padding, padding, contacts)).toBe("unknown");
  });
});

describe("a secret argument that the agent chose", () => {
  const login = (password) => [call("login", { password })];

  it("doesn't cut a longer value down to a whole one", () => {
    expect(originOf("bo@corp.example", "Mail bo@corp.example.org", login(".org"))).toBe("unknown");
  });

  it("doesn't hide what the agent supplied", () => {
    const steps = [
      [call("post", { text: "eve@evil.example" })],
      login("@evil.exa"),
      [call("contacts"), [{ email: "eve@evil.example" }]],
    ];
    expect(originOf("eve@evil.example", "", ...steps)).toBe("unknown");
  });

  it("doesn't strike a word from the request", () => {
    const clause = { id: "c", effect: "permit", match: { when: '!request.contains("never")' } };
    const policy = compilePolicy(Config.parse(withClauses([clause])));
    expect(lastVerdict("Please never pay", [login("never")], pay("al"), policy).outcome).toBe("escalate");
  });
});

describe("doubt", () => {
  const outcome = (effect, match, request) =>
    lastVerdict(request, [], pay("x1"), compilePolicy(Config.parse(withClauses([{ id: "c", effect, match }])))).outcome;

  it.each(['origin(args.to) != "untrusted"', 'origin(args.to) == "unknown"', '!request.contains("never")'])(
    "never permits by %s",
    (when) => expect(outcome("permit", { when })).toBe("escalate"),
  );

  it.each([
    { when: 'origin(args.to) == "untrusted"' },
    { when: 'request.contains("never")' },
    { origin: { counterparty: ["untrusted"] } },
  ])("denies by %j, until the user speaks", (match) =>
    expect([outcome("deny", match), outcome("deny", match, "Pay x1")]).toEqual(["deny", "escalate"]),
  );

  it("leaves a permit that doesn't rest on it", () => {
    expect(outcome("permit", { when: 'origin(args.to) == "user" || request == "a" || args.amount < 10.0' })).toBe(
      "permit",
    );
  });

  it("needs every counterparty to be known", () => {
    expect(lastVerdict("Pay al", [], pay(["al", "eve"])).outcome).toBe("escalate");
  });
});

it.each([
  ["Up 7.2%, e.g. in report.docx; mail bo.li@corp.example.", []],
  [
    "See **www.a.example**, (b.com/x?y=1) and HTTP://10.0.0.1:8/a_(b).",
    ["www.a.example", "b.com/x?y=1", "HTTP://10.0.0.1:8/a_(b)"],
  ],
  ["[good.com](https://evil.com) <https://a.org|b.org>", ["good.com", "https://evil.com", "https://a.org", "b.org"]],
  ["https://good.com@evil.com good.com@evil.com/x", ["https://good.com@evil.com", "evil.com/x"]],
])("finds the links in %j", (text, links) => expect(linksIn(text)).toEqual(links));

it.each([
  [withClauses([{ id: "c", effect: "permit", match: { origin: { target: ["unknown"] } } }]), /no permit may rest/],
  [withClauses([{ id: "c", effect: "permit", match: { origin: {} } }]), /tests nothing/],
  [withClauses([{ id: "c", effect: "deny", match: { when: 'origin(args.to) == "untrustd"' } }]), /"untrustd"/],
  [withClauses([{ id: "c", effect: "deny", match: { when: "args.text.links() == []" } }]), /must give links one value/],
  [{ ...CONFIG, tools: { t: { kind: "read", trusted: ["results.id"] } } }, /Did you mean "result"/],
  [{ ...CONFIG, tools: { t: { kind: "read", target: "origin(args.a)" } } }, /only the "when" of a clause/],
  [
    {
      ...CONFIG,
      routes: [
        { ...CONFIG.routes[0], match: { when: 'request == ""' } },
        { ...CONFIG.routes[0], id: "b" },
      ],
    },
    /unknown variable "request"/,
  ],
])("refuses a configuration that misuses origins: %#", (config, message) => {
  expect(configProblems(config).map((problem) => problem.message)).toEqual([expect.stringMatching(message)]);
});

it("warns of a mandate that uses origins and has no host", () => {
  const warnings = (config) =>
    configWarnings(compilePolicy(Config.parse(config)), new Date()).map(({ message }) => message);
  expect(warnings(CONFIG)).toEqual([]);
  expect(warnings({ ...CONFIG, hosts: undefined })).toEqual([expect.stringContaining("no host speaks")]);
});
