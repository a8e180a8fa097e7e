import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { clusterEnv, startBus } from "../support/bus.js";
import { available } from "../support/servers/index.js";
import { brief, call, claimsOf, configOf, fleetOf, mandate, permit } from "./fleet.js";

describe.skipIf(!available("postgres") || !available("kafka"))("two gates on one PostgreSQL and Kafka", () => {
  const limited = (id, limit) => mandate(id, [permit("limited", { verb: ["pay"] }, { limit })]);
  const config = configOf({
    mandates: [
      limited("own", { amount: "100", per: "1d" }),
      limited("fleet", { amount: "100", per: "1d", by: "mandate" }),
      limited("target", { count: 14, per: "1d", by: "target" }),
      limited("party", { count: 14, per: "1d", by: "counterparty" }),
    ],
    settings: { max_pending: 30 },
  });
  const gates = [];
  const { agent, decide, ok } = fleetOf(() => gates[0]);

  beforeAll(async () => {
    const env = await clusterEnv();
    const start = (services) => startBus({ config, mode: "given", env, services });
    gates.push(...(await Promise.all([start(["gate", "router", "authorization"]), start(["gate"])])));
  });
  afterAll(() => Promise.all(gates.map((gate) => gate.stop())));

  const at = (index, { name }) => gates[index % 2].as(`agent:${name}`);
  const forty = (send) => Promise.all(Array.from({ length: 40 }, (_, index) => send(index)));
  const pay = (amount, to, memo) => call("pay", { to, amount, memo });
  const tally = (lines) => Object.fromEntries(lines.map((line) => [line, lines.filter((it) => it === line).length]));

  it("never pass a limit with forty proposals at once from one agent", async () => {
    for (const own of [agent("own"), agent("own"), agent("own")]) {
      const states = await forty((index) => at(index, own).propose(pay(7, `payee-${index}`)));
      expect(tally(states.map(brief))).toEqual({ permitted: 14, "pending over_limit": 26 });
    }
  });

  it.each(["fleet", "target", "party"])("never pass a %s limit with forty agents at once", async (mandateId) => {
    const states = await forty((index) => at(index, agent(mandateId)).propose(pay(7, "acme")));
    expect(tally(states.map(brief))).toEqual({ permitted: 14, "pending over_limit": 26 });
  });

  it("give a permit that another process can revoke at once", async () => {
    const state = await at(1, agent()).propose(pay(7, "acme"));
    await ok(gates[0].as("operator:ops").post(`/v1/grants/${claimsOf(state).jti}/revoke`));
    const redeemed = await gates[0].as("executor:bank").redeem(state, pay(7, "acme"));
    expect(redeemed.body.code).toBe("grant_revoked");
  });

  it("never pass max_pending", async () => {
    const bank = agent();
    const states = await forty((index) => at(index, bank).propose(pay(500, "acme", index)));
    expect(tally(states.map(brief))).toEqual({ pending: 30, "denied too_many_pending": 10 });
  });

  it("raise one escalation for forty copies of an action", async () => {
    const bank = agent();
    const states = await forty((index) => at(index, bank).propose(pay(500, "acme")));
    expect(tally(states.map(brief))).toEqual({ pending: 1, "denied duplicate": 39 });
  });

  it("give one id to one content", async () => {
    const bank = agent();
    const send = (index) => at(index, bank).post("/v1/proposals", { id: "p", action: pay(1 + (index % 4), "acme") });
    const responses = await forty(send);
    expect(tally(responses.map(({ status }) => status))).toEqual({ 200: 10, 409: 30 });
    expect(new Set(responses.flatMap(({ body }) => body.grant ?? [])).size).toBe(1);
  });

  it("both wake their waiting requests, whichever reads the decision", async () => {
    const bank = agent();
    const pending = await bank.propose(pay(500, "acme"), { id: "p" });
    const woken = [];
    for (const index of [0, 1]) {
      ok(at(index, bank).get("/v1/proposals/p?wait=60")).then(({ grant }) => woken.push(grant));
      await ok(at(index, bank).get("/v1/proposals/p?wait=0.05"));
    }
    expect(woken).toEqual([]);
    const { status, grant } = await decide(pending, "approve");
    expect(status).toBe("approved");
    await expect.poll(() => woken).toEqual([grant, grant]);
  });
});
