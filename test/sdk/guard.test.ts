import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { Client, guard, NoEffectError } from "../../sdk/index.js";
import { escbus } from "../support/cli.js";
import { BLOCKED, launch, OTHER, pay, payment, useBank } from "./bank.js";

const bank = useBank();

function banker(fn = (args) => args.amount, options = {}) {
  const agent = bank.agent();
  const ran = vi.fn(fn);
  const outcomes = async () => (await agent.events("outcome-reported")).map(({ result }) => result);
  return { ...agent, ran, outcomes, send: guard("send_money", ran, { client: agent.client, ...options }) };
}
const amountsOf = (ran) => ran.mock.calls.map(([{ amount }]) => amount);

describe("a guarded function", () => {
  it("runs once when permitted, and reports its success", async () => {
    const { send, ran, outcomes } = banker();
    expect(await send(pay(40))).toEqual({ ok: true, status: "succeeded", value: 40, action: payment(40) });
    expect(ran).toHaveBeenCalledOnce();
    await expect.poll(outcomes).toEqual(["succeeded"]);
  });

  it("does not run when denied or rejected, and says why", async () => {
    const { send, ran, waiting } = banker();
    expect(await send(pay(1, BLOCKED))).toMatchObject({
      status: "denied",
      message: expect.stringMatching(/NOT carried out.*blocked/),
    });
    const sending = send(pay(500));
    await bank.vote((await waiting())[0], "reject", { comment: "Already paid" });
    expect((await sending).message).toMatch(/^This action was NOT carried out\. It was rejected by dana.*Already paid/);
    expect(ran).not.toHaveBeenCalled();
  });

  it("passes on a comment that comes with an approval, and has no note without one", async () => {
    for (const comment of ["Quote order 7714 next time", undefined]) {
      const { send, waiting } = banker();
      const sending = send(pay(500));
      await bank.vote((await waiting())[0], "approve", { comment });
      const note = comment && `It was approved by dana. Their comment: "${comment}".`;
      expect(await sending).toEqual({ ok: true, status: "succeeded", value: 500, action: payment(500), note });
    }
  });

  it("runs what was approved, though the caller changes its object meanwhile", async () => {
    const { send, waiting } = banker();
    const args = pay(500);
    const sending = send(args);
    args.amount = 9000;
    await bank.vote((await waiting())[0], "approve");
    expect((await sending).value).toBe(500);
  });

  it("runs with a secret argument that the bus masks, and keeps it out of a reported error", async () => {
    const { client, waiting, events } = bank.agent();
    const fails = ({ password }) => Promise.reject(new NoEffectError(`${password} is too short`));
    const updating = guard("update_password", fails, { client })({ password: "hunter2" });
    await bank.vote((await waiting())[0], "approve");
    expect((await updating).message).toBe("This action failed and had no effect: hunter2 is too short.");
    await expect.poll(() => events("outcome-reported")).toMatchObject([{ detail: "It ended with NoEffectError." }]);
  });

  it("runs once for one approval, however many identical calls waited for it", async () => {
    const onPending = vi.fn();
    const { send, ran, waiting, client } = banker(undefined, { onPending });
    const sending = Promise.all([1, 2, 3].map(() => send(pay(500))));
    await expect.poll(() => onPending.mock.calls.length).toBe(3);
    await bank.vote((await waiting())[0], "approve");
    expect((await sending).map(({ status }) => status).sort()).toEqual(["grant_refused", "grant_refused", "succeeded"]);
    expect(ran).toHaveBeenCalledOnce();
    expect(await client.pending()).toEqual([]);
  });

  it("picks up a late approval when called again, and asks anew once that is spent", async () => {
    const { send, ran, client } = banker(undefined, { waitMs: 0 });
    const first = await send(pay(500));
    await bank.vote(first.state, "approve");
    await client.wait(first.state.id);
    expect((await send(pay(500))).status).toBe("succeeded");
    expect((await send(pay(500))).status).toBe("pending");
    expect(ran).toHaveBeenCalledOnce();
  });

  it("adds a call's signals and claims to its own", async () => {
    const signals = [{ trigger: "novel_situation" }];
    const { send, events } = banker(undefined, { signals, run: "r1", waitMs: 0 });
    const claims = [{ claim_id: "c1", statement: "It is due.", status: "NOT_VERIFIED" }];
    await send(pay(5), { id: "p1", signals: [{ trigger: "ambiguity" }], claims, on_behalf_of: "lee" });
    await expect
      .poll(async () => (await events("action-evaluated"))[0]?.proposal)
      .toEqual({
        ...{ id: "p1", action: payment(5), run: "r1", on_behalf_of: "lee", claims },
        signals: [...signals, { trigger: "ambiguity" }],
      });
  });

  it("stops waiting when aborted, and leaves a handle that can be withdrawn", async () => {
    const stop = new AbortController();
    const { send, ran, client } = banker();
    const { status, handle } = await send(pay(500), { signal: stop.signal, onPending: () => stop.abort() });
    expect(status).toBe("error");
    await client.withdraw(handle.proposal_id);
    expect((await send.resume(handle)).status).toBe("withdrawn");
    expect(ran).not.toHaveBeenCalled();
  });

  it("runs neither a handle that was altered nor another tool's", async () => {
    const { send, ran } = banker(undefined, { onError() {} });
    const { handle, state } = await send(pay(500), { waitMs: 0 });
    await bank.vote(state, "approve");
    expect((await send.resume({ ...handle, action: payment(900) })).error.code).toBe("grant_mismatch");
    expect((await send.resume({ ...handle, action: { tool: "x", arguments: {} } })).error.code).toBe("invalid_request");
    expect(ran).not.toHaveBeenCalled();
  });

  it("keeps waiting through a restart of the bus", async () => {
    const { send, waiting } = banker();
    const sending = send(pay(500));
    const [state] = await waiting();
    await bank.bus.restart();
    await expect.poll(async () => (await fetch(`${bank.bus.url}/readyz`)).status).toBe(200);
    await bank.vote(state, "approve");
    expect((await sending).value).toBe(500);
  });

  it("does not run with a key that the bus does not know", async () => {
    const onError = vi.fn();
    const { send, ran } = banker(undefined, { client: new Client({ url: bank.bus.url, key: "agent:x.y" }), onError });
    expect((await send(pay(1))).message).toMatch(/NOT carried out.*unauthenticated/);
    expect(onError.mock.calls).toMatchObject([[{ code: "unauthenticated" }, "send_money"]]);
    expect(ran).not.toHaveBeenCalled();
  });
});

describe("a write that may have happened", () => {
  it("is unknown after a time-out: it is held, a person is asked, and a late success settles it", async () => {
    let finish = () => {};
    const { send, ran, outcomes, events, client } = banker(() => new Promise((resolve) => (finish = resolve)));
    expect(await send(pay(40), { timeoutMs: 20 })).toMatchObject({ ok: false, status: "unknown" });
    await expect
      .poll(async () => (await events("escalation-raised")).map(({ report }) => report.triggers[0].code))
      .toContain("unconfirmed_state");
    expect((await send(pay(40))).state.verdict.reasons.map(({ code }) => code)).toContain("held_by_escalation");
    expect(ran).toHaveBeenCalledOnce();
    expect(await client.pending()).toEqual([]);
    finish();
    await expect.poll(outcomes).toEqual(["unknown", "succeeded"]);
  });

  it.each([
    ["succeeded", () => ({ result: "succeeded", value: 1 })],
    ["failed", () => ({ result: "failed" })],
    ["unknown", () => undefined],
    ["unknown", () => Promise.reject(new Error("The bank is down"))],
  ])("is %s after a time-out when confirm is %s", async (status, confirm) => {
    const { send, outcomes } = banker(() => new Promise(() => {}), { timeoutMs: 20, confirm, onError() {} });
    expect((await send(pay(40))).status).toBe(status);
    await expect.poll(outcomes).toEqual([status]);
  });

  it("is unknown after an error, unless the tool only reads", async () => {
    const { send, ran, client } = banker(() => Promise.reject(new Error("socket hang up")));
    expect((await send(pay(40))).status).toBe("unknown");
    expect((await guard("get_balance", ran, { client })({})).status).toBe("failed");
  });
});

describe("waiting", () => {
  it("lets unrelated actions go on, holds the same target, and outlives a killed agent", async () => {
    const { send, ran, client, env } = banker(undefined, { run: "night" });
    const { child, output, ended } = launch("test/sdk/waiting-agent.ts", env);
    await expect.poll(() => output.stdout, { timeout: 50_000 }).toContain("\n");
    child.kill("SIGKILL");
    await ended;

    expect((await send(pay(5, OTHER))).status).toBe("succeeded");
    expect((await send(pay(5))).state.verdict.reasons.map(({ code }) => code)).toContain("held_by_escalation");
    const handle = JSON.parse(output.stdout);
    const found = await client.pending("night");
    expect(found.map(({ id }) => id)).toEqual([handle.proposal_id]);
    expect(await client.pending("another-run")).toEqual([]);
    await bank.vote(found[0], "approve");
    expect((await send.resume(handle)).status).toBe("succeeded");
    expect((await send.resume(handle)).error.code).toBe("grant_used");
    expect(amountsOf(ran)).toEqual([5, 500]);
  });
});

it("records calls for `escbus check` without gating them", async () => {
  const file = join(mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), "record-")), "calls.jsonl");
  const { send, ran, events, name } = banker(undefined, { recordWithoutGating: file, run: "r1" });
  for (const args of [pay(40), pay(500), pay(1, BLOCKED)]) await send(args);
  expect(amountsOf(ran)).toEqual([40, 500, 1]);
  expect(await events("action-evaluated")).toEqual([]);
  expect(JSON.parse(readFileSync(file, "utf8").split("\n")[0])).toEqual({ run: "r1", action: payment(40) });
  const { stdout } = await escbus(["check", file, "--agent", name, "--config", bank.bus.configPath, "--json"]);
  expect(stdout.match(/(?<="outcome":")\w+/g)).toEqual(["permit", "escalate", "deny"]);
});

it("registers sources and facts, and quotes them in a proposal", async () => {
  const retriever = new Client({ url: bank.bus.url, key: bank.bus.key("retriever:docs") });
  await retriever.registerSource("terms/a b", "1", { title: "Terms", text: "Rent is due monthly." });
  expect((await retriever.registerFacts("order:#1", { values: { total: 5 }, valid_for: "1h" })).values.total).toBe(5);
  const sources = [{ source_id: "terms/a b", version: "1", quote: "Rent is due" }];
  const claims = [{ claim_id: "c1", statement: "Rent is due.", status: "SUPPORTED", sources }];
  const { client } = bank.agent();
  expect((await client.propose({ id: "a/b?c", action: payment(5), claims })).status).toBe("permitted");
  expect((await client.get("a/b?c")).status).toBe("permitted");
  expect((await client.check({ action: payment(500) })).outcome).toBe("escalate");
  await expect(client.propose({ id: "a/b?c", action: payment(6) })).rejects.toMatchObject({ code: "id_conflict" });
});
