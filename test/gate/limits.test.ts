import { describe, expect, it } from "vitest";
import { available } from "../support/servers/index.js";
import { brief, call, claimsOf, configOf, MINUTE, mandate, permit, upTo, useFleet } from "./fleet.js";

const limited = (id, limit, match = { verb: ["pay"] }, more = {}) =>
  mandate(id, [permit("limited", match, { limit })], more);
const TOTAL = { amount: "100", per: "1h" };
const mandates = [
  limited("total", TOTAL),
  limited("cents", { amount: "0.3", per: "1h" }),
  limited("fleet", { count: 2, per: "1h", by: "mandate" }),
  limited("target", { count: 1, per: "1h", by: "target" }),
  limited("party", { count: 1, per: "1h", by: "counterparty" }, { verb: ["mail"] }),
  limited("both", [
    { count: 1, per: "1m" },
    { count: 2, per: "1h" },
  ]),
  limited("chosen", TOTAL, { verb: ["wire"] }),
  limited("beside", TOTAL, { verb: ["pay", "wire"] }),
  limited("two", TOTAL, { verb: ["pay", "pay_dollars"] }),
  limited("named", TOTAL, { verb: ["wire"], ...upTo("100", "JPY") }),
  limited(
    "mixed",
    [
      { amount: "300", per: "1h" },
      { count: 4, per: "1h" },
    ],
    { verb: ["pay", "wire"] },
  ),
  limited("shrunk", { count: 1, per: "1h", by: "counterparty" }, { verb: ["invite"] }),
  limited("plain", TOTAL, { verb: ["print"] }),
  limited("declared", TOTAL, { verb: ["transfer"] }, { declared_operations: true }),
];
const config = {
  tools: {
    print: { kind: "device", amount: "args.pages" },
    invite: { kind: "message", counterparty: "args.to", narrowable: { to: "subset" } },
  },
  settings: { max_pending: 3, max_escalations_per_hour: 5 },
};
const { agent, as, bus, decide, eventsOf, jump, ok, withdraw } = useFleet({
  ...config,
  mandates: [...mandates, limited("edited", { count: 1, per: "1m" })],
});

let payees = 0;
const pay = (amount, to = `payee-${payees++}`) => call("pay", { to, amount });
const wire = (amount, currency) => call("wire", { to: `payee-${payees++}`, amount, currency });
const OVER = "pending over_limit";
const DOUBT = { signals: [{ trigger: "ambiguity" }] };

/** What the gate says, without leaving an escalation's reservation behind. */
async function probe(caller, action) {
  const state = await caller.propose(action);
  if (state.status === "pending") await withdraw(state);
  return brief(state);
}

describe("a limit", () => {
  it("is each agent's own by default, and adds exactly", async () => {
    const cents = agent("cents");
    expect([await cents.tries(pay(0.1)), await cents.tries(pay(0.2))]).toEqual(["permitted", "permitted"]);
    expect((await cents.propose(pay("0.01"))).verdict.reasons.at(-1)).toEqual({
      ...{ code: "over_limit", need: "permission" },
      message: "The clause allows a total of 0.3 in 1h for each agent, and this would make it 0.31.",
    });
    expect(await agent("cents").tries(pay(0.3))).toBe("permitted");
  });

  it("by mandate counts all its agents, and a repeat once", async () => {
    const [first, action] = [agent("fleet"), pay(1)];
    for (const _ of [1, 2, 3]) await first.propose(action, { id: "p" });
    expect([await agent("fleet").tries(pay(1)), await agent("fleet").tries(pay(1))]).toEqual(["permitted", OVER]);
  });

  it("by target counts all agents on it, in any capitals, and is passed by an action with none", async () => {
    const tries = (to) => agent("target").tries(pay(1, to));
    const results = [await tries("a"), await tries("b"), await tries("A"), await tries(null)];
    expect(results).toEqual(["permitted", "permitted", OVER, OVER]);
  });

  it("by counterparty counts each of a list", async () => {
    const tries = (to, cc) => agent("party").tries(call("mail", { to, cc }));
    const results = [await tries(["a", "b"], "a"), await tries("c", "b"), await tries("d")];
    expect(results).toEqual(["permitted", OVER, "permitted"]);
  });

  it("slides", async () => {
    const total = agent("total");
    await total.propose(pay(60));
    jump(40 * MINUTE);
    expect([await probe(total, pay(40)), await probe(total, pay(1))]).toEqual(["permitted", OVER]);
    jump(21 * MINUTE);
    expect([await probe(total, pay(61)), await probe(total, pay(60))]).toEqual([OVER, "permitted"]);
  });

  it("in a list holds beside the others", async () => {
    const both = agent("both");
    expect([await probe(both, pay(1)), await probe(both, pay(1))]).toEqual(["permitted", OVER]);
    jump(2 * MINUTE);
    expect(await probe(both, pay(1))).toBe("permitted");
    jump(2 * MINUTE);
    expect(await probe(both, pay(1))).toBe(OVER);
  });

  it("is passed by an unknown amount", async () => {
    expect(await agent("total").tries(pay(null))).toBe(OVER);
  });

  it("forgets nothing when its period is lengthened", async () => {
    const edited = agent("edited");
    await edited.propose(pay(1));
    jump(2 * MINUTE);
    await edited.propose(pay(1));
    const longer = limited("edited", { count: 3, per: "1h" });
    await bus().reconfigure(configOf({ ...config, mandates: [...mandates, longer] }));
    expect([await edited.tries(pay(1)), await edited.tries(pay(1))]).toEqual(["permitted", OVER]);
  });

  it.each([
    ["chosen", wire(100, "KWD"), OVER],
    ["chosen", wire(100), OVER],
    ["beside", wire(100, "KWD"), OVER],
    ["beside", wire(100, "EUR"), "permitted"],
    ["two", pay(1), OVER],
    ["named", wire(100, "JPY"), "permitted"],
    ["named", wire(100, "KWD"), "pending"],
    ["plain", call("print", { pages: 100 }), "permitted"],
    ["declared", { kind: "transaction", verb: "transfer", target: "a", amount: { value: 1, currency: "BTC" } }, OVER],
  ])("counts an amount only in its own currency: %s, %j", async (mandateId, action, expected) => {
    expect(await agent(mandateId).tries(action)).toBe(expected);
  });

  it("counts a call in another currency, and never adds its amount", async () => {
    const mixed = agent("mixed");
    expect([await mixed.tries(wire(5000, "JPY")), await mixed.tries(pay(5))]).toEqual([OVER, "permitted"]);
    expect([await probe(mixed, pay(296)), await probe(mixed, wire(295, "EUR"))]).toEqual([OVER, "permitted"]);
    expect([await probe(mixed, pay(0)), await probe(mixed, pay(0))]).toEqual(["permitted", OVER]);
  });

  it("keeps currencies apart when its own is edited, and counts what was stored with none", async () => {
    const inCurrency = (currency) =>
      bus().reconfigure(
        configOf({
          ...config,
          mandates: [...mandates, limited("switch", TOTAL, { verb: ["wire"], ...upTo("100", currency) })],
        }),
      );
    const caller = agent("switch");
    await inCurrency("JPY");
    await caller.propose(wire(11, "JPY"));
    await bus().runtime.db.query("update gate.reservations set currency = null where amount = 11");
    await caller.propose(wire(80, "JPY"));
    await inCurrency("EUR");
    expect([await probe(caller, wire(90, "EUR")), await probe(caller, wire(89, "EUR"))]).toEqual([OVER, "permitted"]);
    await inCurrency("JPY");
    expect([await probe(caller, wire(10, "JPY")), await probe(caller, wire(9, "JPY"))]).toEqual([OVER, "permitted"]);
  });
});

describe("a reservation", () => {
  it.each([
    ["rejected", (state) => decide(state, "reject")],
    ["evidence_requested", (state) => decide(state, "request_evidence", { comment: "Why?" })],
    ["answered", (state) => decide(state, "answer", { option: "stop" })],
    ["withdrawn", withdraw],
  ])("is held while a person decides, and released once the proposal is %s", async (status, end) => {
    const total = agent("total");
    const pending = await total.propose(pay(100), DOUBT);
    expect(await probe(total, pay(1))).toBe(OVER);
    expect((await end(pending)).status).toBe(status);
    expect([await total.tries(pay(100)), await total.tries(pay(1))]).toEqual(["permitted", OVER]);
  });

  it("that has slid out frees nothing when its proposal expires", async () => {
    const total = agent("total");
    const pending = await total.propose(pay(100), { ...DOUBT, expires_in: "90m" });
    await ok(as("operator:ops").get(`/v1/escalations/${pending.escalation.id}`));
    jump(70 * MINUTE);
    expect(await total.tries(pay(100))).toBe("permitted");
    jump(21 * MINUTE);
    expect((await total.decided(pending)).status).toBe("expired");
    expect(await total.tries(pay(1))).toBe(OVER);
  });

  const revoke = (source, state) => ok(as(source).post(`/v1/grants/${claimsOf(state).jti}/revoke`));
  /** The gate reads its events in order, so it has handled a revocation once it has handled a later decision. */
  const caughtUp = async (caller, revocations) => {
    await eventsOf(caller, "grant-revoked", revocations);
    await expect.poll(() => bus().runtime.db.query(`select from "authorization".outbox`)).toEqual([]);
    await decide(await agent().propose(pay(500)), "reject");
  };

  it("is lowered by a narrowing", async () => {
    const total = agent("total");
    await decide(await total.propose(pay(90, "a"), DOUBT), "narrow", { action: pay(10, "a") });
    expect([await probe(total, pay(91)), await probe(total, pay(90))]).toEqual([OVER, "permitted"]);
  });

  it("is released for a counterparty that a narrowing drops", async () => {
    const [shrunk, invite] = [agent("shrunk"), (...to) => call("invite", { to })];
    await decide(await shrunk.propose(invite("a", "b"), DOUBT), "narrow", { action: invite("a") });
    expect([await probe(shrunk, invite("a", "c")), await probe(shrunk, invite("b"))]).toEqual([OVER, "permitted"]);
  });

  it("is released when an approver or an operator revokes the unused grant", async () => {
    const total = agent("total");
    await total.propose(pay(10));
    await revoke("reviewer:dana", await decide(await total.propose(pay(40), DOUBT), "approve"));
    await revoke("operator:ops", await total.propose(pay(50)));
    await caughtUp(total, 2);
    expect([await probe(total, pay(91)), await probe(total, pay(90))]).toEqual([OVER, "permitted"]);
  });

  it("stays after a lapse, the agent's own withdrawal, or a revocation that comes after the expiry", async () => {
    const total = agent("total");
    await decide(await total.propose(pay(25), DOUBT), "approve");
    await withdraw(await total.propose(pay(25)));
    const expired = await total.propose(pay(25));
    jump(11 * MINUTE);
    await revoke("operator:ops", expired);
    await caughtUp(total, 2);
    expect([await probe(total, pay(26)), await probe(total, pay(25))]).toEqual([OVER, "permitted"]);
  });

  it("leaves no empty total behind", async () => {
    await probe(agent("total"), pay(500));
    await agent("total").propose(pay(1));
    expect(await bus().runtime.db.query("select from gate.totals where count = 0")).toEqual([]);
  });

  it.skipIf(!available("postgres"))(
    "of an agent that has moved is released while its old mandate is judging",
    async () => {
      const [mover, stayer] = [agent("old"), agent("old")];
      const old = limited("old", { ...TOTAL, by: "mandate" });
      await bus().reconfigure(configOf({ ...config, mandates: [...mandates, old] }));
      const pending = await mover.propose(pay(1000));
      const moved = [
        { ...old, agents: [stayer.name] },
        { ...limited("new", TOTAL), agents: [mover.name] },
      ];
      await bus().reconfigure(configOf({ ...config, mandates: [...mandates, ...moved] }));

      const { db } = bus().runtime;
      const blocked = async () =>
        (await db.query("select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"))
          .length;
      let held;
      await db.transaction(async (tx) => {
        // This uncommitted row stops the gate after it has read the total, and before it writes it back.
        await tx.query(
          "insert into gate.proposals (agent, id, content, status, at) values ($1, 'held', '', '', now())",
          [stayer.name],
        );
        held = stayer.propose(pay(1), { id: "held" });
        await expect.poll(blocked).toBe(1);
        await ok(as("reviewer:dana").vote(pending, "reject"));
        const ended = async () => (await ok(mover.get(`/v1/proposals/${pending.id}`))).status === "rejected";
        await expect.poll(async () => (await blocked()) === 2 || ended()).toBe(true);
        tx.write("delete from gate.proposals where agent = $1", [stayer.name]);
      });
      await Promise.all([held, mover.decided(pending)]);
      expect([await probe(stayer, pay(100)), await probe(stayer, pay(99))]).toEqual([OVER, "permitted"]);
    },
  );

  it("is not made for a proposal that history denies", async () => {
    const total = agent("total");
    await total.propose(call("erase", { to: "a" }));
    expect(await total.tries(pay(100, "a"))).toBe("denied held_by_escalation");
    expect(await total.tries(pay(100))).toBe("permitted");
  });
});

describe("a flood", () => {
  it("of pending proposals is denied until one ends, and other work goes on", async () => {
    const bank = agent();
    const states = await Promise.all([1, 2, 3, 4, 5].map(() => bank.propose(pay(500))));
    const [pending, denied] = ["pending", "denied too_many_pending"];
    expect(states.map(brief).sort()).toEqual([denied, denied, pending, pending, pending]);
    expect([await bank.tries(pay(1)), await agent().tries(pay(500))]).toEqual(["permitted", pending]);
    const waiting = states.find(({ status }) => status === pending);
    await decide(waiting, "approve");
    expect([await bank.tries(pay(500)), await bank.tries(pay(500))]).toEqual([pending, denied]);
  });

  it("of escalations is denied for the hour, however they ended", async () => {
    const bank = agent();
    for (const _ of [1, 2, 3, 4, 5]) expect(await probe(bank, pay(500))).toBe("pending");
    expect(await bank.tries(pay(500))).toBe("denied too_many_escalations");
    jump(61 * MINUTE);
    expect(await bank.tries(pay(500))).toBe("pending");
  });
});
