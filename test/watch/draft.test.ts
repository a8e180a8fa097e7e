import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { draftConfig } from "../../cli/commands/draft/config.js";
import { guessTool } from "../../cli/commands/draft/guess.js";
import { replay } from "../../cli/commands/draft/replay.js";
import { configProblems } from "../../policy/checks/config.js";
import { compilePolicy } from "../../policy/compile.js";
import { Config } from "../../schemas/config.js";
import { Label } from "../../schemas/primitives.js";
import { visible } from "../../schemas/visible.js";
import { call, deny, NOW, policyWith, route } from "../policy/builders.js";
import { startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";

const callsOf = (actions, agent = "a-1") => actions.map((action, line) => ({ line, agent, proposal: { action } }));
const watching = (clauses, more) => policyWith(clauses, { mandate: { mode: "watch", ...more } });

it.each([
  ["get_order", { order_id: "1" }, { kind: "read", target: "args.order_id" }],
  ["mcp__shop__listOrders", {}, { kind: "read" }],
  ["get_and_delete", {}, { kind: "record", irreversible: true }],
  ["get_api_key", {}, { kind: "credential_use" }],
  ["read_file", { path: "/a" }, { kind: "file", target: "args.path", target_type: "path" }],
  ["get_page", { url: "https://a.test" }, { kind: "network", target: "args.url", target_type: "url" }],
  ["search", { sql: "drop table t" }, { kind: "record" }],
  ["login", { password: "x" }, { kind: "credential_use", secret: ["password"] }],
  ["send_mail", { to: ["a"] }, { kind: "message", counterparty: ["args.to"], irreversible: true }],
  ["top_up", { amount: "2.5" }, { kind: "transaction", amount: "args.amount", irreversible: true }],
])("guesses an entry for %s", (name, args, entry) => {
  expect(guessTool(name, [args])).toEqual(entry);
});

it("writes a valid file that means what was replayed, whatever the agents called their tools and arguments", () => {
  const awkward = [
    "get_*",
    "*",
    "__proto__",
    "constructor",
    "<<",
    "true",
    "1",
    "a: b",
    "a #b",
    "get_\u202e",
    "- x",
    "é",
  ];
  const plain = ["get_a", "GET_A", "pay_x", "a_id", "amount", "to", "path", "command", "x || true_id", "password"];
  const word = fc.oneof(fc.constantFrom(...awkward, ...plain), fc.string({ unit: "grapheme", minLength: 1 }));
  const name = word.filter((text) => Label.safeParse(text).success);
  const action = fc
    .tuple(name, fc.dictionary(word, fc.oneof(word, fc.nat()), { maxKeys: 3 }))
    .map((each) => call(...each));
  fc.assert(
    fc.property(fc.array(action, { minLength: 1, maxLength: 8 }), (actions) => {
      const { text, policy } = draftConfig(undefined, callsOf(actions), NOW);
      expect(configProblems(parse(text))).toEqual([]);
      expect(compilePolicy(Config.parse(parse(text))).version).toBe(policy.version);
      expect(visible(text)).toBe(text);
      expect(replay(policy, callsOf([call("get_never_seen")]), NOW).totals.deny).toBe(1);
    }),
    { seed: 20_260_615, numRuns: 100 },
  );
});

it("keeps the written clauses first, and adds none for a known tool that the default denies", () => {
  const current = watching([deny({ verb: ["list_users"] }, { id: "reads" })], { default: "deny" });
  const calls = callsOf([call("list_users"), call("list_orders"), call("mail", { to: "x" }), call("archive")]);
  const { policy } = draftConfig(current, calls, NOW);
  expect(policy.config.mandates[0].mode).toBe("watch");
  expect(replay(policy, calls, NOW).groups.map(({ outcome, tool, why }) => `${outcome} ${tool} ${why}`)).toEqual([
    "deny list_users reads",
    "permit list_orders reads-2",
    "deny mail no_clause_matched",
    "escalate archive ask-archive",
  ]);
});

it("leaves an enforcing mandate as it is, and says that the new tools reach it", () => {
  const current = policyWith([]);
  const { policy, notes } = draftConfig(current, callsOf([call("archive")]), NOW);
  expect(policy.config.mandates).toEqual(current.config.mandates);
  expect(notes).toEqual([expect.stringMatching(/no longer deny the new tools as unknown: "m"/)]);
});

describe("escbus draft", () => {
  const config = {
    mandates: [
      { mandate_id: "real", agents: ["real"], default: "deny", clauses: [] },
      { mandate_id: "m", agents: ["*"], mode: "watch", default: "escalate", clauses: [] },
    ],
    reviewers: { dana: {} },
    routes: [route("rest")],
  };

  it("drafts from the watched calls of an export, and never writes over a file", { timeout: 90_000 }, async () => {
    const bus = await startBus({ config, services: ["gate", "audit"] });
    const headers = { authorization: `Bearer ${bus.key("auditor:ada")}` };
    const exported = async () => (await fetch(`${bus.url}/v1/audit/export`, { headers })).text();
    const cwd = mkdtempSync(join(process.env.TEST_SCRATCH, "draft-"));
    try {
      await bus.as("agent:real").propose(call("not_watched"));
      for (const tool of ["get_order", "a\u202e*", "delete_order"]) {
        await bus.as("agent:bot").propose(call(tool, { id: "7\u001b[2J" }));
      }
      await expect.poll(async () => (await exported()).match(/"name":"action-evaluated"/g)?.length).toBe(4);
      writeFileSync(join(cwd, "audit.jsonl"), `\ufeff${(await exported()).replaceAll("\n", "\r\n")}`);
    } finally {
      await bus.stop();
    }
    writeFileSync(join(cwd, "escbus.yaml"), stringify(config));
    const draft = (...args) => escbus(["draft", ...args], { cwd });

    const { stdout, stderr } = await draft("audit.jsonl");
    expect(stdout).toContain("Of 3 watched calls, the draft would permit 1, ask about 1 and deny 1.");
    expect(visible(stdout + stderr)).toBe(stdout + stderr);
    expect(stderr).toContain('denied once you enforce: "a\\u202e*"');
    const written = readFileSync(join(cwd, "escbus.draft.yaml"), "utf8");
    expect(Object.keys(parse(written).tools)).toEqual(["get_order", "delete_order"]);

    const [again, none, wrong] = await Promise.all([
      draft("audit.jsonl", "--agent", "bot"),
      draft("audit.jsonl", "--agent", "real", "--out", "other.yaml"),
      draft("escbus.yaml", "--out", "other.yaml"),
    ]);
    expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("already exists") });
    expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining("no watched call of real") });
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining("escbus.yaml:1: this is not a row") });
    expect(readFileSync(join(cwd, "escbus.draft.yaml"), "utf8")).toBe(written);
    expect(existsSync(join(cwd, "other.yaml"))).toBe(false);
  });
});
