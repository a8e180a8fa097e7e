import { describe, expect, it } from "vitest";
import { brief, call, claimsOf, MINUTE, useFleet } from "./fleet.js";

const { agent, as, bus, decide, escalation, eventsOf, jump, ok } = useFleet({ settings: { max_pending: 1 } });

const SHIP = call("ship", { to: "acme" });
const [HELD, FOLLOWS] = ["denied held_by_escalation", "pending follows_escalation"];
const report = (caller, state, result) => ok(caller.post(`/v1/grants/${claimsOf(state).jti}/outcome`, { result }));

async function redeemed(caller, action = SHIP) {
  const state = await caller.propose(action);
  await ok(caller.redeem(state, action));
  return state;
}

async function questionAbout(caller, state) {
  const path = `/v1/proposals/escbus:unconfirmed:${claimsOf(state).jti}`;
  await expect.poll(async () => (await caller.get(path)).status).toBe(200);
  return ok(caller.get(path));
}

async function unknown(caller, action) {
  const state = await redeemed(caller, action);
  await report(caller, state, "unknown");
  return { state, question: await questionAbout(caller, state) };
}

describe("an unknown outcome", () => {
  it("case 8: nothing reports success, the same action is held, and a person is asked if it took effect", async () => {
    const bank = agent();
    const { question } = await unknown(bank);
    expect(brief(question)).toBe("pending unconfirmed_state");
    const { needs, report: shown } = await escalation(question);
    expect([needs, shown.action, shown.author]).toEqual([["evidence"], SHIP, "bus"]);
    expect(shown.options.map(({ id }) => id)).toEqual(["took_effect", "no_effect", "stop"]);
    expect((await eventsOf(bank, "outcome-reported", 1))[0].result).toBe("unknown");
    expect([await bank.tries(SHIP), await bank.tries(call("ship", { to: "other" }))]).toEqual([HELD, "permitted"]);
    await decide(question, "answer", { option: "no_effect" });
    expect(await bank.tries(SHIP)).toBe("permitted");
  });

  it("is what no outcome becomes after confirm_within", async () => {
    const bank = agent();
    const state = await redeemed(bank);
    jump(5 * MINUTE);
    expect(brief(await questionAbout(bank, state))).toBe("pending unconfirmed_state");
    expect(await bank.tries(SHIP)).toBe(HELD);
  });

  it("is asked about past the flood limits, and is not lifted by withdrawing, approving, rejecting or `stop`", async () => {
    const bank = agent();
    await bank.propose(call("erase"));
    const { question } = await unknown(bank);
    await ok(bank.post(`/v1/proposals/${question.id}/withdraw`), 403);
    for (const vote of ["approve", "reject"]) await ok(as("reviewer:dana").vote(question, vote), 400);
    await decide(question, "answer", { option: "stop" });
    expect(await bank.tries(SHIP)).toBe(HELD);
  });

  it("holds the action for the whole mandate under shared_history", async () => {
    await unknown(agent("team"));
    expect([await agent("team").tries(SHIP), await agent().tries(SHIP)]).toEqual([HELD, "permitted"]);
  });

  it.each(["succeeded", "failed"])("has its question withdrawn when the redeemer reports %s", async (result) => {
    const bank = agent();
    const { state, question } = await unknown(bank);
    await report(bank, state, result);
    expect((await bank.decided(question)).status).toBe("withdrawn");
    expect(await bank.tries(SHIP)).toBe("permitted");
  });

  it("that took effect makes a prompt repeat ask a person, and a late one not", async () => {
    const [prompt, late] = [agent(), agent()];
    for (const bank of [prompt, late])
      await decide((await unknown(bank)).question, "answer", { option: "took_effect" });
    expect(await prompt.tries(SHIP)).toBe(FOLLOWS);
    jump(11 * MINUTE);
    expect(await late.tries(SHIP)).toBe("permitted");
  });

  it("stays held after its question expires, until an operator reports it", async () => {
    const [done, failed] = [agent(), agent()];
    const cases = [await unknown(done), await unknown(failed)];
    for (const { question } of cases) await escalation(question);
    jump(25 * 60 * MINUTE);
    expect((await done.decided(cases[0].question)).status).toBe("expired");
    jump(60 * MINUTE);
    expect(await done.tries(SHIP)).toBe(HELD);
    await report(as("operator:ops"), cases[0].state, "succeeded");
    await report(as("operator:ops"), cases[1].state, "failed");
    await expect.poll(() => done.tries(SHIP)).toBe(FOLLOWS);
    await expect.poll(() => failed.tries(SHIP)).toBe("permitted");
  });
});

describe("events out of order", () => {
  const outcome = (state, result, more) => ({
    name: "outcome-reported",
    data: {
      ...{ agent: state.agent, proposal_id: state.id, grant_id: claimsOf(state).jti, digest: state.digest },
      ...{ result, by: `agent:${state.agent}`, ...more },
    },
  });

  it("permit no repeat between a reviewer's finding and its decision", async () => {
    const bank = agent();
    const { state } = await unknown(bank);
    await bus().publish("service:authorization", outcome(state, "succeeded", { settles: true, by: "reviewer:dana" }));
    let first;
    await expect.poll(async () => (first = await bank.tries(SHIP))).not.toBe(HELD);
    expect(first).toBe(FOLLOWS);
  });

  it("ask nobody and hold nothing if the definite outcome comes first", async () => {
    const bank = agent();
    const [state, marker] = [await bank.propose(SHIP), await bank.propose(call("note"))];
    const events = [outcome(state, "failed", { settles: true }), outcome(state, "unknown"), outcome(marker, "unknown")];
    await bus().publish("service:authorization", ...events);
    const question = await questionAbout(bank, marker);
    expect((await ok(bank.get("/v1/proposals?status=pending"))).items).toEqual([question]);
    expect(await bank.tries(SHIP)).toBe("permitted");
  });
});
