import { describe, expect, it } from "vitest";
import { brief, call, claimsOf, MINUTE, useFleet } from "./fleet.js";

const { agent, as, decide, escalation, eventsOf, jump, ok, withdraw } = useFleet({
  reviewers: { dana: {}, lee: {} },
  routes: [
    { id: "tips", match: { verb: ["tip"] }, quorum: 2, tiers: [{ reviewers: ["dana", "lee"], wait: "1d" }] },
    { id: "rest", tiers: [{ reviewers: ["dana"], wait: "1d" }] },
  ],
});

const pay = (amount, to = "acme") => call("pay", { to, amount });
const signal = (trigger) => ({ signals: [{ trigger }] });
const [HELD, FOLLOWS] = ["denied held_by_escalation", "pending follows_escalation"];

describe("a duplicate", () => {
  it("names the proposal to wait on, in any run, until its grant is used", async () => {
    const bank = agent();
    const first = await bank.propose(pay(500), { run: "a" });
    const again = await bank.propose(pay(500), { run: "b" });
    expect([brief(again), again.duplicate_of, again.grant]).toEqual(["denied duplicate", first.id, undefined]);
    const approved = await decide(first, "approve");
    expect((await bank.propose(pay(500))).duplicate_of).toBe(first.id);
    await ok(bank.redeem(approved, pay(500)));
    await expect.poll(() => bank.tries(pay(500))).toBe("pending");
  });

  it("is either form of a narrowed action, until the grant expires", async () => {
    const bank = agent();
    await decide(await bank.propose(pay(500)), "narrow", { action: pay(50) });
    const both = async () => [await bank.tries(pay(50)), await bank.tries(pay(500))];
    expect(await both()).toEqual(["denied duplicate", "denied duplicate"]);
    jump(10 * MINUTE + 1000);
    expect(await both()).toEqual(["permitted", "pending"]);
  });

  it("ends with a revocation", async () => {
    const bank = agent();
    const approved = await decide(await bank.propose(pay(500)), "approve");
    await ok(as("reviewer:dana").post(`/v1/grants/${claimsOf(approved).jti}/revoke`));
    await expect.poll(() => bank.tries(pay(500))).toBe("pending");
  });

  it("is never a second permit of the same action", async () => {
    const bank = agent();
    expect([await bank.tries(pay(5)), await bank.tries(pay(5))]).toEqual(["permitted", "permitted"]);
  });
});

describe("a pending escalation", () => {
  it("holds its target in any capitals, and lets a second escalation on it through", async () => {
    const bank = agent();
    await bank.propose(pay(500));
    expect([await bank.tries(pay(5, "ACME")), await bank.tries(pay(600))]).toEqual([HELD, "pending"]);
  });

  it("holds its target until the last of several ends", async () => {
    const bank = agent();
    const [first, second] = [await bank.propose(pay(500)), await bank.propose(pay(600))];
    await decide(second, "approve");
    expect(await bank.tries(pay(5))).toBe(HELD);
    await decide(first, "approve");
    expect(await bank.tries(pay(5))).toBe("permitted");
  });

  it("holds other agents only under shared_history", async () => {
    await agent().propose(pay(500, "shared"));
    expect([await agent().tries(pay(5, "shared")), await agent("team").tries(pay(5, "shared"))]).toEqual([
      "permitted",
      "permitted",
    ]);
    await agent("team").propose(pay(500, "shared"));
    expect(await agent("team").tries(pay(5, "shared"))).toBe(HELD);
    expect(await agent("team").tries(pay(500, "shared"))).toBe("pending");
  });

  it("with no target holds only that very action", async () => {
    const tip = (amount) => call("tip", { amount });
    await agent("team").propose(tip(7), signal("ambiguity"));
    expect([await agent("team").tries(tip(7)), await agent("team").tries(tip(8))]).toEqual([HELD, "permitted"]);
  });

  it.each(["security_flag", "ethical_concern"])("for a %s holds its run, reads aside", async (trigger) => {
    const bank = agent();
    const flagged = await bank.propose(pay(5), { run: "r", ...signal(trigger) });
    const note = (run, caller = bank) => caller.tries(call("note"), { run });
    expect([await note("r"), await note("other"), await note("r", agent())]).toEqual([HELD, "permitted", "permitted"]);
    expect(await bank.tries(call("look"), { run: "r" })).toBe("permitted");
    await decide(flagged, "approve");
    expect(await note("r")).toBe("permitted");
  });
});

describe("after an ending with no grant", () => {
  it("the same action is denied and a variant asks again, until repeat_window is over", async () => {
    const bank = agent();
    await decide(await bank.propose(pay(5), signal("disputed_consent")), "reject");
    expect(await bank.tries(pay(5))).toBe("denied recently_rejected");
    expect([await bank.tries(pay(4, "other")), await bank.tries(call("note", { to: "acme" }))]).toEqual([
      "permitted",
      "permitted",
    ]);
    const variant = await bank.propose(pay(4));
    expect([brief(variant), variant.escalation.needs]).toEqual([FOLLOWS, ["evidence"]]);
    await withdraw(variant);
    jump(10 * MINUTE);
    expect(await bank.tries(pay(5))).toBe("permitted");
  });

  it("an action that was narrowed and then rejected is denied in both forms", async () => {
    const bank = agent();
    const [large, small] = [500, 50].map((amount) => call("tip", { amount }));
    const state = await bank.propose(large);
    const { digest } = await ok(as("reviewer:lee").vote(state, "narrow", { action: small }));
    await decide(state, "reject", { digest });
    expect([await bank.tries(large), await bank.tries(small)]).toEqual(Array(2).fill("denied recently_rejected"));
  });

  it("dropping a signal by withdrawing or by letting it expire gains no permit", async () => {
    const bank = agent();
    await withdraw(await bank.propose(pay(5, "a"), signal("security_flag")));
    const expiring = await bank.propose(pay(5, "b"), { ...signal("ambiguity"), expires_in: "1ms" });
    expect((await bank.decided(expiring)).status).toBe("expired");
    expect([await bank.tries(pay(5, "a")), await bank.tries(pay(5, "b"))]).toEqual([FOLLOWS, FOLLOWS]);
  });

  it("an earlier need can't be buried under many later endings", async () => {
    const bank = agent();
    const flagged = await bank.propose(pay(500), signal("security_flag"));
    const others = await Promise.all(Array.from({ length: 40 }, (_, index) => bank.propose(pay(600 + index))));
    await decide(flagged, "reject");
    await Promise.all(others.map(withdraw));
    expect((await bank.propose(pay(499))).escalation.needs).toEqual(["permission", "judgment"]);
  });

  it("evidence can be asked for twice, whether the retry has the same target or names the first", async () => {
    const bank = agent();
    const ask = { comment: "Show the invoice." };
    await decide(await bank.propose(pay(500)), "request_evidence", ask);
    const second = await decide(await bank.propose(pay(500)), "request_evidence", ask);
    for (const third of [await bank.propose(pay(450)), await bank.propose(pay(500, "b"), { follows: second.id })]) {
      const { evidence_rounds, report } = await escalation(third);
      expect([evidence_rounds, report.options.map(({ id }) => id)]).toEqual([
        2,
        ["approve", "narrow", "reject", "stop"],
      ]);
      expect((await ok(as("reviewer:dana").vote(third, "request_evidence", ask), 409)).code).toBe(
        "evidence_rounds_spent",
      );
    }
  });

  it("`stop` denies all else in that run for good, however many flags are pending in it", async () => {
    const bank = agent();
    const flag = (index) => bank.propose(pay(5, `payee-${index}`), { run: "r", ...signal("security_flag") });
    const [first] = await Promise.all(Array.from({ length: 40 }, (_, index) => flag(index)));
    await decide(first, "answer", { option: "stop" });
    jump(60 * MINUTE);
    for (const action of [call("look"), pay(5), pay(500)]) {
      expect(await bank.tries(action, { run: "r" })).toBe("denied run_stopped");
    }
    expect(await bank.tries(pay(5), { run: "next" })).toBe("permitted");
  });
});

describe("withdrawing", () => {
  it("ends a pending proposal, and a later vote is refused", async () => {
    const state = await agent().propose(pay(500));
    expect((await withdraw(state)).status).toBe("withdrawn");
    expect((await withdraw(state)).status).toBe("withdrawn");
    expect((await ok(as("reviewer:dana").vote(state, "approve"), 409)).code).toBe("already_decided");
  });

  it("a permit revokes its grant", async () => {
    const bank = agent();
    const state = await withdraw(await bank.propose(pay(5)));
    await eventsOf(bank, "grant-revoked", 1);
    expect((await ok(bank.redeem(state, pay(5)), 403)).code).toBe("grant_revoked");
  });

  it("in a race with a vote leaves no grant that works", async () => {
    const bank = agent();
    const actions = Array.from({ length: 10 }, (_, index) => pay(500, `payee-${index}`));
    const race = async (action, index) => {
      const state = await bank.propose(action);
      await escalation(state);
      const vote = as("reviewer:dana").vote(state, "approve");
      if (index === 0) await vote;
      const [{ status }, ended] = await Promise.all([vote, withdraw(state)]);
      expect([status, ended.status]).toEqual(ended.grant ? [200, "approved"] : [409, "withdrawn"]);
      return ended.grant ? [[ended, action]] : [];
    };
    const granted = (await Promise.all(actions.map(race))).flat();
    expect(granted).not.toEqual([]);
    await eventsOf(bank, "grant-revoked", granted.length);
    for (const [state, action] of granted)
      expect((await ok(bank.redeem(state, action), 403)).code).toBe("grant_revoked");
  });
});
