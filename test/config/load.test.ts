import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { loadPolicy } from "../../platform/config/load.js";
import { configWarnings } from "../../policy/checks/warnings.js";
import { ConfigFile } from "../../schemas/config.js";
import { ReasonCode } from "../../schemas/reasons.js";
import { UserError } from "../../schemas/user-error.js";
import { NOW, verdictOn } from "../policy/builders.js";
import { ROOT } from "../support/cli.js";
import { CONFIG, folderWith } from "./folder.js";

const load = (text, others) => loadPolicy(join(folderWith({ "escbus.yaml": text, ...others }), "escbus.yaml"));

async function problems(text, others) {
  const error = await load(text, others).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message.replace(/\/\S*escbus-config-\w+\//g, "").split("\n");
}

const LAST = "{ id: last, effect: deny, match: { verb: [login] }";
const ROUTES = "routes:\n";
const first = (match) => `${ROUTES}  - { id: first, match: ${match}, tiers: [{ reviewers: [dana], wait: 1h }] }\n`;

describe("a broken configuration", () => {
  it.each([
    [
      "max_amount",
      "max_ammount",
      'escbus.yaml:16:11  clause "small" has no field "max_ammount". Did you mean "max_amount"?',
    ],
    ["effect: deny", "efect: deny", 'escbus.yaml:17:21  clause "last" has no field "efect". Did you mean "effect"?'],
    [
      "default: escalate",
      "default: permit",
      'escbus.yaml:9:14  "default" of mandate "m" must be escalate or deny, but it is "permit".',
    ],
    [
      "[pay]",
      "pay",
      'escbus.yaml:15:17  "match.verb" of clause "small" must be a list, but it is "pay". Write ["pay"].',
    ],
    ["[dana]", "[danna]", 'escbus.yaml:21:39  the reviewer "danna" doesn\'t exist. Did you mean "dana"?'],
  ])("points at %s written as %s", async (right, wrong, line) => {
    expect(await problems(CONFIG.replace(right, wrong))).toEqual([line]);
  });

  it.each([
    ["id: last", "id: small", 'id "small" is a duplicate'],
    ["kind: read", "kind: raed", 'Did you mean "read"?'],
    ['"100"', '"1,000"', "must be an amount such as"],
    ['"100"', "9007199254740993", "in quotes"],
    ["default: escalate", "default:\u00a0escalate", "plain spaces in:     default:\\u00a0escalate"],
    ["wait: 4h", "wait: 15", "must be a duration such as"],
    ["args.to", "arg.to", 'unknown variable "arg". Did you mean "args"?'],
    ["args.to", "args.to +", "is not valid CEL"],
    ["currency: EUR }", "currency: eur }", "Write EUR"],
    ["verb: [login]", "when: 'args.a.startswith(\"b\")'", 'Did you mean "startsWith"?'],
    ["verb: [login]", "when: operation.amuont > 1", 'Did you mean "amount"?'],
    ["verb: [login]", "when: 'args.a.matches(\"(?=a)\")'", "RE2 can't read"],
    ["verb: [login]", "when: args.a.matches(args.b)", "must write its regex out"],
    ["verb: [login]", "when: !has(args.a)", "single quotes"],
    ["verb: [login]", "counterparty: [*@example.com]", "single quotes"],
    ["verb: [login]", 'verb: ["{login,pay}"]', "only * is special"],
    ["verb: [login]", 'command: ["rm *"]', "first words of one command"],
    ["verb: [login]", 'host: ["https://a.test"]', "Give only a name"],
    ["verb: [login]", 'target_prefix: ["/etc/*"]', "A prefix is plain text"],
    ["verb: [login]", "verb: [get_secrets]", 'unreachable: the earlier clause "reads"'],
    [
      "verb: [login]",
      "verb: [PAY], max_amount: { value: 5, currency: EUR }",
      'unreachable: the earlier clause "small"',
    ],
    [
      LAST,
      '{ id: git, effect: permit, match: { command: [git] } }\n      - { id: last, effect: deny, match: { command: ["git push"] }',
      'the earlier clause "git"',
    ],
    [LAST, "{ id: all, effect: permit, match: {}", "would permit everything"],
    [LAST, `${LAST}, limit: { per: 1d }`, "limits nothing"],
    [LAST, `${LAST}, limit: [{ per: 1d, cuont: 1 }]`, 'Did you mean "count"?'],
    ["secret: [password]", "secret: [password], target: args.password", 'reads the secret argument "password"'],
    ["secret: [password]", "secret: [password], facts: 'args[args.key]'", 'reads the secret argument "password"'],
    ["secret: [password]", "secret: [password], narrowable: { a: lower }", 'Remove "narrowable"'],
    [ROUTES, first("{ when: size(args.password) > 1 }"), 'reads the secret argument "password"'],
    [ROUTES, first("{ trigger: [security] }"), "must be a known value"],
    ["id: rest", "id: rest, match: { kind: [read] }", "must match everything"],
    ["id: rest", "id: rest, quorum: 2", "quorum of 2, but its tiers name only 1"],
    ["[dana]", "[finance]", 'A team is written "team:finance"'],
    ["[dana]", '["team:finanse"]', 'Did you mean "finance"?'],
    ["wait: 4h", "wait: 4h, notify: [emial]", 'Did you mean "email"?'],
    ["teams: [finance]", "away: { until: 2030-01-01, stand_in: lee }", 'reviewer "lee" doesn\'t exist'],
    [ROUTES, `agents: { "a-*": { owner: lee } }\n${ROUTES}`, 'reviewer "lee" doesn\'t exist'],
    [ROUTES, `webhooks: [{ id: email, url: "https://a.test", secret_env: S }]\n${ROUTES}`, '"email" is a duplicate'],
    [ROUTES, `tools: {}\n${ROUTES}`, "Remove or rename the duplicate"],
    [ROUTES, `agents: { __proto__: {} }\n${ROUTES}`, "__proto__"],
    [ROUTES, `---\n${ROUTES}`, "second document"],
  ])("refuses %s written as %s", async (right, wrong, sentence) => {
    expect(await problems(CONFIG.replace(right, wrong))).toEqual([expect.stringContaining(sentence)]);
  });

  it("reports faults of shape and of meaning together, in the file's order", async () => {
    const text = CONFIG.replace("max_amount", "max").replace("args.to", "to").replace("[dana]", "[zed]");
    expect((await problems(text)).map((line) => line.split("  ")[0])).toEqual([
      "escbus.yaml:3:43",
      "escbus.yaml:16:11",
      "escbus.yaml:21:39",
    ]);
  });

  it("names the cause for an empty file, a missing one and UTF-16", async () => {
    expect(await problems("")).toEqual([
      "escbus.yaml:1:1  the configuration must be a set of fields, but it is empty.",
    ]);
    expect(await problems(Buffer.from(`\ufeff${CONFIG}`, "utf16le"))).toEqual([
      expect.stringContaining("Save it as UTF-8"),
    ]);
    await expect(loadPolicy(join(folderWith(), "none.yaml"))).rejects.toThrow(/no such file.*escbus init/);
  });
});

it.each([
  ["Windows line ends and a byte-order mark", `\ufeff${CONFIG.replaceAll("\n", "\r\n")}`],
  ["old Mac line ends", `# A comment\r${CONFIG.replaceAll("\n", "\r")}`],
  ["blank lines", CONFIG.replaceAll("\n", "\n\n")],
  ["JSON with tabs", JSON.stringify(parse(CONFIG), null, "\t")],
])("reads %s as the clean file", async (_, text) => {
  expect((await load(text)).version).toBe((await load(CONFIG)).version);
});

describe("a mandate file", () => {
  const main = CONFIG.replace("reviewers:\n", "  - { agents: [legacy], file: mandate.json }\nreviewers:\n");
  const hanria = JSON.stringify(
    {
      schema_version: "0.2-draft",
      mandate_id: "office",
      issued_by: "Dana",
      purpose: "Buy supplies.",
      not_valid_after: "2030-01-01T00:00:00Z",
      default: "deny",
      requires_human: ["credential_use"],
      clauses: [
        {
          id: "buy",
          effect: "permit",
          note: "Stationery.",
          match: {
            kind: ["transaction"],
            verb: ["purchase"],
            target_prefix: ["shop/"],
            counterparty: ["Acme Ltd"],
            max_amount: { value: "50.00", currency: "USD" },
          },
        },
      ],
    },
    null,
    2,
  );

  it("in HANRIA's format loads unchanged, and takes declared operations", async () => {
    const policy = await load(main, { "mandate.json": hanria });
    const buy = {
      kind: "transaction",
      verb: "Purchase",
      target: "shop/pens",
      counterparty: "Acme Ltd",
      amount: { value: 50, currency: "USD" },
    };
    const changes = [{}, { counterparty: "acme ltd" }, { amount: undefined }, { target: "shop/../x" }];
    expect(changes.map((change) => verdictOn(policy, { ...buy, ...change }, { agent: "legacy" }).outcome)).toEqual([
      "permit",
      "deny",
      "deny",
      "deny",
    ]);
  });

  it("has its problems placed in that file", async () => {
    expect(await problems(main, { "mandate.json": hanria.replace('"note"', '"notes"') })).toEqual([
      'mandate.json:15:7  clause "buy" has no field "notes". Did you mean "note"?',
    ]);
    expect(await problems(main)).toEqual(["escbus.yaml:18:31  Can't read mandate.json. There is no such file."]);
  });
});

it.each([
  ["[login]", "[logn]", 'no tool is called "logn". Did you mean "login"?'],
  ["verb: [login]", "verb: [pay], host: [a.test]", 'no tool that it covers has "target"'],
  ["effect: deny, match: { verb: [login] }", "effect: escalate, match: { verb: [get_x] }", "is unreachable"],
  ["default: escalate", "default: deny\n    not_valid_after: 2020-01-01T00:00:00Z", "has expired"],
  [
    "reviewers:\n",
    "  - { mandate_id: n, agents: [a-7], default: deny, clauses: [] }\nreviewers:\n",
    'gets the earlier mandate "m"',
  ],
  [ROUTES, first("{}"), 'route "rest" is never used'],
])("loads, and warns of, %s written as %s", async (right, wrong, sentence) => {
  const warnings = configWarnings(await load(CONFIG.replace(right, wrong)), NOW);
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining(sentence)]);
});

it.each([
  ["deny", "~/vault", "", ["Add the absolute path too"]],
  ["escalate", "%APPDATA%/keys", "", ["Add the absolute path too"]],
  ["permit", "$HOME/work", ", target_type: path", ["only calls that spell it the same way"]],
  ["permit", "/app", "", ['Give that tool "target_type: path"']],
  ["permit", "/home/$USER", ", target_type: path", ["permits nothing"]],
  ["permit", "/app", ", target_type: path", []],
  ["deny", "~vip", ", target_type: name", []],
])("warns as needed of a %s on the prefix %s%s", async (effect, prefix, type, sentences) => {
  const text = CONFIG.replace("secret: [password]", `target: args.path${type}`).replace(
    LAST,
    `{ id: last, effect: ${effect}, match: { verb: [login], target_prefix: ["${prefix}"] }`,
  );
  const warnings = configWarnings(await load(text), NOW);
  expect(warnings.map(({ message }) => message)).toEqual(sentences.map((each) => expect.stringContaining(each)));
});

it("warns of routes with thresholds in several currencies, unless each has a condition", async () => {
  const from = (currency, more = "") =>
    `  - { id: ${currency}, match: { min_amount: { value: 9, currency: ${currency} }${more} }, tiers: [{ reviewers: [dana], wait: 1h }] }\n`;
  const text = CONFIG.replace(ROUTES, ROUTES + from("EUR") + from("USD", `, when: 'operation.currency != "EUR"'`));
  expect(configWarnings(await load(text), NOW).map(({ message }) => message)).toEqual([
    expect.stringMatching(/^route "EUR" also reviews .* operation.currency != "USD"/),
  ]);
});

describe("the reference", () => {
  const page = (name) => readFileSync(join(ROOT, "docs/reference", name), "utf8");
  const fieldsIn = (schema) =>
    typeof schema === "object" && schema
      ? [...Object.entries(schema.properties ?? {}), ...Object.values(schema).flatMap(fieldsIn)]
      : [];

  it("describes every field, in the editor's schema and in the docs", () => {
    const fields = fieldsIn(z.toJSONSchema(ConfigFile, { io: "input" }));
    expect(fields.length).toBeGreaterThan(80);
    const text = page("configuration.md") + page("programs.md") + page("../guides/standing-approvals.md");
    expect(
      fields.filter(([name, { description }]) => !description || !text.includes(`\`${name}\``)).map(([name]) => name),
    ).toEqual([]);
  });

  it("explains every reason code", () => {
    expect(ReasonCode.options.filter((code) => !page("verdicts.md").includes(`\`${code}\``))).toEqual([]);
  });
});
