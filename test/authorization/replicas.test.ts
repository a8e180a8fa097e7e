import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { clusterEnv } from "../support/bus.js";
import { available } from "../support/servers/index.js";
import { openFirm, pay, said } from "./firm.js";

describe.skipIf(!available("postgres") || !available("kafka"))("two replicas of authorization on PostgreSQL", () => {
  let firm;
  let replica;
  beforeAll(async () => {
    const env = await clusterEnv();
    [firm, replica] = await Promise.all([
      openFirm({ mode: "given", env }),
      openFirm({ mode: "given", env, services: ["authorization"] }),
    ]);
  });
  afterAll(() => Promise.all([firm.bus.stop(), replica.bus.stop()]));

  it("give one success to twelve redemptions at once", async () => {
    for (const amount of [20, 21, 22, 23, 500, 501]) {
      const agent = firm.agent();
      const state = await (amount > 50 ? agent.approved(pay(amount)) : agent.propose(pay(amount)));
      const callers = Array.from({ length: 12 }, (_, n) => (n % 2 ? firm : replica).bus.as(`agent:${agent.name}`));
      const answers = await Promise.all(
        callers.map((each, n) => each.redeem(state, pay(amount), { attempt: `try-${n}` })),
      );
      expect(answers.map(said).sort()).toEqual(["200", ...Array(11).fill("409 grant_used")]);
    }
  });

  it("record one decision for an approval and a rejection at once", async () => {
    for (let round = 0; round < 5; round++) {
      const agent = firm.agent();
      const state = await agent.escalate(pay(500));
      const answers = await Promise.all([
        firm.reviewer("lee").vote(state, "approve"),
        replica.reviewer("kim").vote(state, "reject"),
      ]);
      expect(answers.map(said).sort()).toEqual([`200 ${(await agent.decided(state)).status}`, "409 already_decided"]);
    }
  });
});
