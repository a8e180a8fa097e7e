import kafkajs from "kafkajs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { verifyExport } from "../../services/audit/verify.js";
import { eventRows, exportedLines, publicKeys } from "../audit/record.js";
import { clusterEnv } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { openFirm, pay, said } from "./firm.js";

const PATIENCE = { timeout: 60_000, interval: 200 };
const services = ["gate", "router", "authorization", "audit"];

const relayed = (state, more = {}) => ({
  name: "vote-submitted",
  data: { escalation_id: state.escalation.id, reviewer: "lee", disposition: "approve", digest: state.digest },
  ...more,
});

async function backUp({ bus }) {
  const { code, stdout } = await escbus(["backup", "-"], { env: bus.env });
  expect(code).toBe(0);
  return stdout;
}

async function restored(backup, { bus }) {
  const env = { ...bus.env, DATABASE_URL: await freshDatabaseUrl() };
  expect((await escbus(["restore", "-"], { env, input: backup })).stderr).toMatch(/^Restored/);
  if (env.KAFKA_BROKERS) {
    const admin = new kafkajs.Kafka({ brokers: env.KAFKA_BROKERS.split(","), logLevel: 0 }).admin();
    await admin.connect();
    const groups = SERVICE_NAMES.filter((name) => services.includes(name)).map((name) => env.KAFKA_TOPIC_PREFIX + name);
    await vi.waitFor(() => admin.deleteGroups(groups), PATIENCE).finally(() => admin.disconnect());
  }
  const firm = await openFirm({ mode: "given", env, services });
  // A grant's time is in whole seconds, so one from the second of the restore is refused too.
  firm.bus.clock.jump(1000);
  return firm;
}

describe.skipIf(!available("postgres") || !available("kafka"))("after a restore on Kafka", () => {
  const states = {};
  let firm;
  const agent = (name = "bot") => firm.bus.as(`agent:${name}`);
  const seenByAgent = async ({ agent: name, id }) => (await agent(name).get(`/v1/proposals/${id}`)).body;

  beforeAll(async () => {
    const old = await openFirm({ mode: "given", env: await clusterEnv(), services });
    firm = old;
    const escalate = async (id, name) => {
      states[id] = await agent(name).propose(pay(500, id), { id });
      await vi.waitUntil(async () => (await old.read(states[id])).status === "pending", PATIENCE);
    };
    for (const id of ["relayed", "unused", "rejected", "unanswered", "fast-clock"]) await escalate(id);
    await escalate("half", "pair-1");
    const backup = await backUp(old);

    for (const id of ["later", "later-pending"]) await escalate(id);
    await old.bus.publish("notifier:pager", relayed(states.relayed));
    for (const id of ["unused", "later", "half"]) await old.reviewer("lee").vote(states[id], "approve");
    await old.reviewer("lee").vote(states.rejected, "reject");
    await old.bus.publish("agent:bot", { name: "action-proposed", data: { id: "permit", action: pay(20, "permit") } });
    await vi.waitUntil(async () => (await seenByAgent({ id: "permit" })).status === "permitted", PATIENCE);
    for (const [id, amount] of [
      ["relayed", 500],
      ["later", 500],
      ["permit", 20],
    ]) {
      expect((await agent().redeem(await agent().decided({ id }), pay(amount, id))).status).toBe(200);
    }
    await old.bus.stop();

    // With only the audit running, these votes are on the topic and nobody has counted them.
    const outage = await openFirm({ mode: "given", env: old.bus.env, services: ["audit"] });
    const time = new Date(Date.now() + 3_600_000).toISOString();
    await outage.bus.publish("notifier:pager", relayed(states["fast-clock"], { time }), relayed(states.unanswered));
    await outage.bus.stop();

    firm = await restored(backup, old);
    // The last old vote has been handled once it is answered, either way.
    const answers = async () => [
      ...(await firm.bus.events("vote-refused")),
      ...(await firm.bus.events("vote-recorded")),
    ];
    await vi.waitUntil(async () => (await answers()).some(({ data }) => data.proposal_id === "unanswered"), PATIENCE);
  }, 240_000);
  afterAll(() => firm.bus.stop());

  it.for([
    ["relayed", "approved", "redeemed"],
    ["later", "approved", "redeemed"],
    ["unused", "approved", "revoked"],
    ["rejected", "rejected"],
    ["later-pending", "pending"],
    ["unanswered", "pending"],
    ["fast-clock", "pending"],
  ])("shows %s as %s to the agent and the reviewer", async ([id, status, grant]) => {
    await expect.poll(async () => (await seenByAgent(states[id])).status, PATIENCE).toBe(status);
    const escalation = await firm.read(states[id], "reviewer:lee");
    expect([escalation.status, escalation.grant?.status]).toEqual([status, grant]);
  });

  it("has no old vote or proposal give a grant that works", async () => {
    const decisions = (await firm.bus.events("decision-recorded")).map(({ data }) => data).filter(({ grant }) => grant);
    expect(decisions.map(({ proposal_id }) => proposal_id).sort()).toEqual(["later", "relayed", "unused"]);
    for (const each of decisions)
      expect(said(await agent().redeem(each, pay(500, each.proposal_id)))).toBe("403 grant_revoked");
    const again = await agent().propose(pay(20, "permit"), { id: "permit" });
    expect(said(await agent().redeem(again, pay(20, "permit")))).toBe("403 grant_revoked");
    expect(said(await firm.reviewer("kim").vote(states.rejected, "approve"))).toBe("409 already_decided");
  });

  it("lets people decide what is still pending", async () => {
    for (const id of ["unanswered", "later-pending", "half"]) {
      expect(said(await firm.reviewer("kim").vote(states[id], "approve"))).toBe("200 approved");
      const caller = agent(states[id].agent);
      expect((await caller.redeem(await caller.decided({ id }), pay(500, id))).status).toBe(200);
    }
  });

  it("has every decision and routing of both histories in the audit, once", async () => {
    const linesOf = (events) => events.map(({ type, id, time }) => `${type} ${id} ${time}`).sort();
    for (const name of ["decision-recorded", "vote-recorded", "escalation-routed"]) {
      const audited = async () =>
        (await eventRows(firm.bus)).filter((row) => row.name === name).map(({ event }) => event);
      await vi.waitFor(
        async () => expect(linesOf(await audited())).toEqual(linesOf(await firm.bus.events(name))),
        PATIENCE,
      );
    }
    expect(await verifyExport(await exportedLines(firm.bus), await publicKeys(firm.bus))).toMatchObject({ ok: true });
  }, 120_000);
});

it.skipIf(!available("postgres"))(
  "without Kafka, a restore refuses an approval that the backup had not yet counted",
  async () => {
    const old = await openFirm({ services });
    const agent = old.agent();
    const [state, granted] = [await agent.escalate(pay(500)), await agent.approved(pay(600, "other"))];
    await old.bus.stop();
    const outage = await openFirm({ mode: "given", env: old.bus.env, services: ["audit"] });
    await outage.bus.publish("notifier:pager", relayed(state));
    const backup = await backUp(outage);
    await outage.bus.stop();

    const firm = await restored(backup, old);
    onTestFinished(() => firm.bus.stop());
    await expect
      .poll(async () => (await firm.eventsOf(agent, "vote-refused")).map(({ code }) => code))
      .toEqual(["expired"]);
    expect([(await firm.read(state)).status, (await firm.read(granted)).grant.status]).toEqual(["pending", "revoked"]);
    await firm.reviewer("lee").vote(state, "approve");
    const caller = firm.bus.as(`agent:${agent.name}`);
    expect((await caller.redeem(await caller.decided(state), pay(500))).status).toBe(200);
  },
  120_000,
);
