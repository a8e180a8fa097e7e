import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { onDelivery, route } from "../../services/router/rules.js";
import { escbus } from "../support/cli.js";
import { FIRM, openFirm, pay, said, tier } from "./firm.js";
import { policyWith, raised } from "./raised.js";

describe("with the router running", () => {
  let firm;
  beforeAll(async () => {
    firm = await openFirm({ services: ["gate", "router", "authorization", "audit"] });
  });
  afterAll(() => firm.bus.stop());

  const withSolo = (name, reviewers = FIRM.reviewers) => ({
    ...FIRM,
    reviewers,
    routes: [{ id: "all", tiers: [tier("1h", name)] }],
  });

  it("asks the successor of an escalation's only reviewer, also after a change while the bus was down", async () => {
    await firm.bus.reconfigure(withSolo("noor"));
    const agent = firm.agent();
    const state = await agent.escalate(pay(500));
    const { noor: _, ...others } = FIRM.reviewers;
    const asked = async () => (await firm.read(state)).reviews[0].reviewers;
    await firm.bus.reconfigure(withSolo("pat", others));
    await expect.poll(asked).toEqual(["pat"]);
    await firm.bus.restart(() => writeFileSync(firm.bus.configPath, JSON.stringify(withSolo("kim", others))));
    expect(said(await firm.reviewer("kim").vote(state, "approve"))).toBe("200 approved");
    expect((await agent.redeem(await agent.decided(state), pay(500))).status).toBe(200);
    await firm.bus.reconfigure(FIRM);
  });

  it("marks a cited source that was never registered, for the reviewer, the agent and the auditor", async () => {
    const agent = firm.agent("pair-#");
    const state = await agent.escalate(pay(500));
    const [real, wrongVersion, madeUp] = ["terms@1", "terms@2", "memo@1"]
      .map((name) => name.split("@"))
      .map(([source_id, version]) => ({ source_id, version }));
    await firm.bus.as("retriever:docs").put("/v1/sources/terms/versions/1", { title: "Terms", text: "Pay." });
    const claimed = await firm.reviewer("kim").vote(state, "approve", { sources: [{ ...madeUp, registered: true }] });
    expect(said(claimed)).toBe("400 invalid_request");
    await firm.reviewer("kim").vote(state, "approve", { sources: [real, madeUp] });
    const data = { escalation_id: state.escalation.id, reviewer: "lee", disposition: "approve", digest: state.digest };
    await firm.bus.publish("notifier:pager", { name: "vote-submitted", data: { ...data, sources: [wrongVersion] } });

    const marked = [real, { ...madeUp, registered: false }, { ...wrongVersion, registered: false }];
    expect((await agent.decided(state)).decision.sources).toEqual(marked);
    expect((await firm.read(state)).votes.flatMap(({ sources }) => sources)).toEqual(marked);
    const env = { ESCBUS_URL: firm.bus.url, ESCBUS_KEY: firm.bus.key("operator:ops") };
    expect((await escbus(["show", state.escalation.id], { env })).stdout).toMatch(
      /cites terms version 1\n.*cites the unregistered source memo version 1\n/,
    );
    const explained = (await escbus(["audit", "explain", agent.name, state.id], { env })).stdout;
    expect(explained).toMatch(/citing "terms" "1"\n +citing "memo" "1", which was not registered\n/);
    expect(explained).toContain('"memo" "1": not registered');
  });
});

describe("while the router's news is late", () => {
  let firm;
  beforeAll(async () => {
    firm = await openFirm({ services: ["authorization"] });
  });
  afterAll(() => firm.bus.stop());

  const policy = policyWith();
  const announce = ({ events: [{ name, id, data }] }) => firm.bus.publish("service:router", { name, id, data });
  async function routed(agent) {
    const step = route(raised(policy, { agent }), policy, new Date());
    const { escalation } = step.routing;
    await announce(step);
    await firm.read({ escalation });
    return { state: { escalation, digest: escalation.digest }, routing: step.routing };
  }

  it("checks the right to vote against today's people", async () => {
    const { state } = await routed("bot-1");
    await firm.bus.reconfigure({
      ...FIRM,
      reviewers: { ...FIRM.reviewers, kim: {} },
      agents: { "*": { owner: "lee" } },
    });
    const answers = [];
    for (const [name, disposition] of [
      ["kim", "approve"],
      ["kim", "reject"],
      ["lee", "approve"],
      ["dana", "approve"],
    ]) {
      answers.push(said(await firm.reviewer(name).vote(state, disposition)));
    }
    await firm.bus.reconfigure(FIRM);
    expect(answers).toEqual(["403 not_a_reviewer", "403 not_a_reviewer", "403 self_approval", "200 approved"]);
  });

  it.for([
    ["reviewer:sam", "", true],
    ["notifier:pager", "", true],
    ["reviewer:sam", "?snapshot=2", false],
    ["notifier:pager", "?snapshot=2", false],
  ])("has a read by %s%s wait for a hand-over after a failed delivery", async ([source, query, heard], { task }) => {
    const { state, routing } = await routed(`tiers-${task.id.replace(/\W/g, "")}`);
    const data = { escalation_id: state.escalation.id, reviewer: "lee", channel: "pager", permanent: true };
    const failure = { name: "notification-failed", data };
    if (heard) await firm.bus.publish("notifier:pager", failure);
    // Events are handled in order here, so the failure has arrived once a later escalation has.
    await routed(`later-${routing.escalation.agent}`);
    const reading = firm.bus.as(source).get(`/v1/escalations/${state.escalation.id}${query}`);
    // Someone in a later tier is refused after the brief wait, which the first read must outlast.
    expect((await firm.read((await routed(`${routing.escalation.agent}-2`)).state, "reviewer:noor")).code).toBe(
      "not_found",
    );
    await announce(onDelivery(routing, { ...failure, source: "notifier:pager" }, policy, new Date()));
    expect((await reading).body.reviews?.[0].reviewers).toEqual(["lee", "sam"]);
  });
});
