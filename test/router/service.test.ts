import { afterAll, beforeAll, expect, it } from "vitest";
import { MINUTE, openFirm, pay, said } from "../authorization/firm.js";
import { policyWith, raised } from "../authorization/raised.js";

let firm;
beforeAll(async () => {
  firm = await openFirm();
});
afterAll(() => firm.bus.stop());

const asked = async (agent) =>
  (await firm.eventsOf(agent, "escalation-routed")).map(({ reviews }) => reviews[0].reviewers.join(" "));

it("Timers: tier 2 is not told of what was decided, and is told once of what fell due while the bus was down", async () => {
  const [early, waiting] = [firm.agent("tiers-#"), firm.agent("tiers-#")];
  await early.approved(pay(500));
  const state = await waiting.escalate(pay(500));
  // A router that stops before it has heard of the decision would still hand over.
  const open = () => firm.bus.runtime.db.query("select id from router.routings where routing is not null");
  await expect.poll(open).toEqual([{ id: state.escalation.id }]);
  await firm.bus.restart(() => firm.bus.clock.jump(16 * MINUTE));
  await expect.poll(() => asked(waiting)).toEqual(["lee", "lee sam"]);

  firm.bus.clock.jump(22 * MINUTE);
  const reminded = async () => (await firm.bus.events("reminder-due")).map(({ data }) => data);
  await expect.poll(reminded).toEqual([
    {
      escalation_id: state.escalation.id,
      review: "permission:tiers",
      tier: (await firm.read(state)).reviews[0].tiers[1],
    },
  ]);
  expect([await asked(early), await asked(waiting)]).toEqual([["lee"], ["lee", "lee sam"]]);
  expect(said(await firm.reviewer("lee").vote(state, "approve"))).toBe("200 approved");
});

it("hands over when a team's notifier reports that its delivery failed for good", async () => {
  const agent = firm.agent("tiers-#");
  const state = await agent.escalate(pay(500));
  const data = { escalation_id: state.escalation.id, reviewer: "lee", channel: "pager", permanent: true };
  await firm.bus.publish("notifier:pager", { name: "notification-failed", data });
  await expect.poll(() => asked(agent)).toEqual(["lee", "lee sam"]);
});

it("remembers an ending that arrives first, and routes a repeated escalation once", async () => {
  const [ended, repeated, last] = ["ended", "repeated", "last"].map((agent) => {
    const { name, data } = raised(policyWith(), { agent });
    return { name, data };
  });
  const decision = { by: [], at: firm.bus.clock.now().toISOString() };
  await firm.bus.publish("service:authorization", {
    name: "decision-recorded",
    data: { agent: "ended", proposal_id: "call_1", escalation_id: ended.data.id, status: "withdrawn", decision },
  });
  await firm.bus.publish("service:gate", repeated, repeated);
  await expect.poll(() => asked({ name: "repeated" })).toHaveLength(1);
  await firm.bus.publish("service:gate", ended, repeated, last);
  await expect.poll(() => asked({ name: "last" })).toHaveLength(1);
  expect([await asked({ name: "ended" }), await asked({ name: "repeated" })]).toEqual([[], ["dana lee kim"]]);
});
