import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { call, openFirm, pay, QUESTION, said } from "../authorization/firm.js";
import { escbus } from "../support/cli.js";

const HOSTILE = "a\u200bb\u202ec\u001b[2J\u009b1m\rOptions";
const ESCAPED = "a\\u200bb\\u202ec\\u001b[2J\\u009b1m";
const RAW = /(?!\n)[\p{Cc}\p{Cf}]/u;
const TERMS = {
  title: "Terms",
  issuer: "Legal",
  authority: "policy",
  effective_date: "2025-01-01",
  text: "Pay within 30 days.",
};

let firm;
beforeAll(async () => {
  firm = await openFirm();
  const retriever = firm.bus.as("retriever:records");
  await retriever.put("/v1/sources/terms/versions/2", TERMS);
  await retriever.put("/v1/sources/odd/versions/1", { title: HOSTILE, text: HOSTILE });
  await retriever.put("/v1/facts/vendor:acme", { values: { contract: "active" }, valid_for: "1d" });
});
afterAll(() => firm.bus.stop());

const run = (source, ...args) => escbus(args, { env: { ESCBUS_URL: firm.bus.url, ESCBUS_KEY: firm.bus.key(source) } });
const as = (name, ...args) => run(`reviewer:${name}`, ...args);
const printed = (stdout) => ({ code: 0, stdout: `${stdout}\n`, stderr: "" });
const failed = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });
const claim = (claim_id, source_id, version, quote, statement = "It is due.") => ({
  ...{ claim_id, statement, status: "SUPPORTED" },
  sources: [{ source_id, version, quote }],
});

it("inbox lists what waits, most urgent first, and says so when nothing does", async () => {
  expect(await as("lee", "inbox")).toEqual({ code: 0, stdout: "", stderr: "Nothing is waiting for you.\n" });
  const ended = await firm.agent().escalate(pay(700), { expires_in: "5m" });
  await firm.reviewer("lee").vote(ended, "request_evidence", { comment: "Which invoice?" });
  const later = await firm.agent("pair-#").escalate(pay(500));
  const sooner = await firm.agent().escalate(call("say", { message: "hi" }), { expires_in: "30m" });
  const [table, json] = await Promise.all([as("lee", "inbox", "--all"), as("lee", "inbox", "--json")]);
  const rows = table.stdout.split("\n").filter((line) => line.includes("esc_"));
  expect(rows.map((row) => row.split(/\s*│\s*/).slice(1, -1))).toEqual([
    [
      sooner.escalation.id,
      sooner.agent,
      'say {"message":"hi"}',
      "permission 0/1",
      expect.stringMatching(/^(29|30) minutes$/),
    ],
    [
      later.escalation.id,
      later.agent,
      "pay 500 EUR → acme",
      "permission 0/2",
      expect.stringMatching(/^(59|60) minutes$/),
    ],
    [ended.escalation.id, ended.agent, "pay 700 EUR → acme", "permission 0/1", "evidence requested"],
  ]);
  expect(
    json.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([await firm.read(later), await firm.read(sooner)]);
});

describe("show", () => {
  it("prints the whole report", async () => {
    const agent = firm.agent("pair-#-of-dana");
    await agent.propose(pay(20, "cafe"), { run: "r1" });
    const claims = [claim("c1", "terms", "2", "within 30 days"), claim("c2", "terms", "2", "Pay at once")];
    const state = await agent.escalate(pay(500), {
      run: "r1",
      justification: "It is\nlate.",
      safe_to_continue: ["Filing"],
      claims,
    });
    await firm
      .reviewer("kim")
      .vote(state, "approve", { comment: "Fine.", sources: [{ source_id: "terms", version: "2" }] });
    const { id } = state.escalation;
    const bound = `${id} --digest ${state.digest.slice(7, 19)}`;
    const [first, second] = state.verdict.reasons.map(({ message }) => message);
    const lowered = (await firm.read(state)).report.claims[1].lowered_because;
    expect(await as("lee", "show", id.slice(4, 12))).toEqual(
      printed(`${id}  pending, 60 minutes left
${agent.name} · run r1

Situation
  ${agent.name} wants to run pay for 500 EUR.
  Do you permit this exact action? Is the evidence good enough to act on?

The exact action
  {
    "tool": "pay",
    "arguments": {
      "to": "acme",
      "amount": 500
    }
  }
  The money leaves the account.
  ${state.digest}

Why you are asked
  no_clause_matched (mandatory, needs permission): ${first}
  insufficient_evidence (mandatory, needs evidence): ${second}

The agent's claims, and their sources
  c1: SUPPORTED
  │ It is due.
    terms version 2: Terms · Legal · authority: policy · from 2025-01-01
    │ Pay within 30 days.
  c2: NOT_VERIFIED (the agent said SUPPORTED: ${lowered})
  │ It is due.
    terms version 2: Terms · Legal · authority: policy · from 2025-01-01
    The agent's quote is not in it:
    │ Pay at once

In the agent's words
  Justification:
  │ It is
  │ late.
  Safe to continue meanwhile:
  │ Filing

Earlier in this run
  permitted: pay cafe

Reviews
  permission, by route pair: approved by 1 of 2. Asked: dana (may not approve), lee, kim
  evidence, by route policy: approved by 0 of 1. Asked: pat
  kim: approve
  │ Fine.
    cites terms version 2

Options
  Approve: The agent may run this exact action, once. The money leaves the account.
    escbus approve ${bound}
  Narrow: Only the smaller action that you choose may run.
    escbus narrow ${bound} NAME=VALUE
  Request evidence: Nothing runs. The agent may come back with what you ask for.
    escbus request-evidence ${id} --comment "…"
  Reject: Nothing runs, and the agent is told why.
    escbus reject ${id}
  Stop the run: Nothing runs, and all else that the agent proposes in this run is denied.
    escbus answer ${id} stop`),
    );
  });

  it("writes invisible characters and terminal escapes as text, and cuts no end off", async () => {
    const [lines, odd] = [`${HOSTILE}\nOptions`, "-'$(x)\u202e"];
    const action = call("pay", { to: HOSTILE, amount: 500, [HOSTILE]: `${"x".repeat(5000)}MARKER` });
    const state = await firm.agent().escalate(action, {
      ...{ run: "r\u202e\u009b", on_behalf_of: "x\u202e", justification: lines, safe_to_continue: [lines] },
      signals: [{ trigger: "ambiguity", detail: lines }],
      claims: [claim("c\u202e", "odd", "1", HOSTILE, lines)],
      question: {
        situation: lines,
        decision_required: lines,
        recommendation: lines,
        options: [{ id: odd, label: lines, consequence: lines }],
      },
    });
    const { id } = state.escalation;
    const outputs = await Promise.all([as("lee", "show", id), as("lee", "show", id, "--json"), as("lee", "inbox")]);
    outputs.push(await as("lee", "approve", id));
    for (const { stdout } of outputs) expect([stdout.includes(ESCAPED), RAW.exec(stdout)]).toEqual([true, null]);
    const [{ stdout: text }, { stdout: json }] = outputs;
    expect([text.includes("xMARKER"), text.match(/^\s*Options$/gm).length]).toEqual([true, 1]);
    expect(text).toContain(`escbus answer ${id} -- '-'\\''$(x)\\u202e'`);
    expect(JSON.parse(json).action).toEqual(action);
  });

  it("masks a secret, and the approval still covers the real one", async () => {
    const [agent, action] = [firm.agent(), call("set_password", { password: "hunter2" })];
    const state = await agent.escalate(action, { justification: "hunter2 is stronger." });
    const { id } = state.escalation;
    const outputs = await Promise.all([as("lee", "show", id), as("lee", "approve", id, "--json")]);
    for (const { stdout } of outputs)
      expect([stdout.includes("[secret]"), stdout.includes("hunter2")]).toEqual([true, false]);
    expect(said(await agent.redeem(await agent.decided(state), action))).toBe("200");
  });
});

describe("voting", () => {
  it("binds a vote to the digest that was read, through a narrowing", async () => {
    const state = await firm.agent("pair-#").escalate(pay(500));
    const [{ id }, seen] = [state.escalation, state.digest.slice(7, 19)];
    const smaller = 'pay 100 EUR → acme {"to":"acme","amount":100}';
    expect(await as("kim", "narrow", id, "--digest", seen, "amount=100")).toEqual(
      printed(`Your vote counts for ${smaller}\n${id} still needs 1 more for permission.`),
    );
    expect(await as("lee", "approve", id, "--digest", seen)).toEqual(failed(1, "(stale_digest)"));
    expect(await as("lee", "approve", id, "--cite", "terms@2", "-m", "Due.")).toEqual(
      printed(`${id} is narrowed. The agent may run this once: ${smaller}`),
    );
    expect((await firm.read(state)).decision).toMatchObject({
      comment: "Due.",
      sources: [{ source_id: "terms", version: "2" }],
    });
  });

  it("narrow lists its choices, and takes a step, a number and a subset together", async () => {
    const asked = { vendor: "acme", scope: "sensitive", days: 90, queues: ["it", "hr", "legal"] };
    const { escalation } = await firm.agent().escalate(call("grant_access", asked));
    const choices = "  scope=basic\n  days=NUMBER, below 90\n  queues=ITEM, for each to keep of: it, hr, legal";
    expect(await as("noor", "narrow", escalation.id)).toEqual(failed(1, choices));
    const { stdout } = await as(
      "noor",
      "narrow",
      escalation.id,
      "scope=basic",
      "days=14",
      "queues=it",
      "queues=hr",
      "--json",
    );
    expect(JSON.parse(stdout).decision.action.arguments).toEqual({
      ...asked,
      scope: "basic",
      days: 14,
      queues: ["it", "hr"],
    });
  });

  it.each([
    [["reject"], "ID is rejected. Nothing is granted."],
    [["request-evidence", "-m", "Which invoice?"], "ID goes back to the agent for evidence. Nothing is granted."],
    [["answer", "older"], 'ID is answered: "older". Nothing is granted.'],
    [["pass"], "ID goes to the next tier."],
  ])("%j says what it did", async ([command, ...rest], text) => {
    const { escalation } = await firm.agent("tiers-#").escalate(pay(500), { question: QUESTION });
    expect(await as("lee", command, escalation.id, ...rest)).toEqual(printed(text.replace("ID", escalation.id)));
  });

  it("exits 1 when refused and 2 for wrong usage, with the reason, and counts nothing", async () => {
    const state = await firm.agent("bot-#-of-dana").escalate(pay(500));
    const { id } = state.escalation;
    const results = await Promise.all([
      as("dana", "approve", id),
      as("lee", "approve", "payment"),
      as("lee", "narrow", id, "amount=600"),
      as("lee", "request-evidence", id),
      as("lee", "approve", id, "--digest", "ab"),
    ]);
    expect(results).toEqual([
      failed(1, "someone else must approve"),
      failed(1, "payment is not an escalation's id"),
      failed(1, "must be a number below 500"),
      failed(2, "say what evidence you need"),
      failed(2, "at least its first 12 digits"),
    ]);
    expect((await firm.read(state)).votes).toEqual([]);
  });
});

it("revoke and outcome act on the grant that show names", async () => {
  const agent = firm.agent();
  const [unused, used] = [await agent.approved(pay(500, "a")), await agent.approved(pay(500, "b"))];
  const usedId = (await agent.redeem(used, pay(500, "b"))).body.grant_id;
  const [, unusedId] = /(grt_\w+): unused, good until 2/.exec((await as("lee", "show", unused.escalation.id)).stdout);
  const [revoked, late, outcome] = await Promise.all([
    as("lee", "revoke", unusedId),
    as("lee", "revoke", usedId),
    run("operator:ops", "outcome", usedId, "failed", "--detail", "Bounced.", "--json"),
  ]);
  expect([revoked, late]).toEqual([
    printed(`${unusedId} is revoked, and can't be redeemed.`),
    failed(1, "(grant_used)"),
  ]);
  expect(JSON.parse(outcome.stdout).outcome).toEqual({ result: "failed", detail: "Bounced.", at: expect.any(String) });
  expect(said(await agent.redeem(unused, pay(500, "a")))).toBe("403 grant_revoked");
});
