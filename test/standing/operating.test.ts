import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { clusterEnv, startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { edit, openShop, pay, SHOP, said } from "./shop.js";

describe.skipIf(!available("postgres"))("at the terminal", () => {
  let shop;
  const run = (source, ...args) =>
    escbus(args, { env: { ESCBUS_URL: shop.bus.url, ESCBUS_KEY: shop.bus.key(source) } });
  beforeAll(async () => {
    shop = await openShop({ services: ["gate", "router", "authorization", "audit"] });
  });
  afterAll(() => shop.bus.stop());

  it("an approval is described, given, traced to its people and revoked", async () => {
    const agent = shop.agent();
    const to = "acme\u001b[2J";
    const [first, second] = [await agent.escalate(pay(100, to)), await agent.escalate(pay(50, to))];
    const approved = await run(
      "reviewer:lee",
      "approve",
      first.escalation.id,
      "--for",
      "1h",
      "--also",
      second.escalation.id,
    );
    expect(approved.stderr).toContain('up to 3 calls of the tool "pay" to "acme\\u001b[2J"');
    expect(approved.stdout).toContain(`Your vote counts for ${second.escalation.id} too.`);
    const [{ id }] = await shop.live(agent);
    await agent.propose(pay(7, to), { id: "covered" });
    expect((await run("reviewer:lee", "standing", "list")).stdout).toContain("Calls covered: 1 of 3.");
    expect((await run("operator:olu", "standing", "revoke", id)).stdout).toContain("it was revoked (operator:olu");
    expect((await run("reviewer:lee", "standing", "show", id)).stdout).toMatch(
      /1\. \S+ {2}covered {2}revoked {2}pay 7 EUR/,
    );

    const auditor = shop.bus.as("auditor:ada");
    const explained = async () =>
      (await auditor.get(`/v1/audit/proposals/${agent.name}/covered/explanation`)).body.standing;
    await expect.poll(explained, { timeout: 20_000 }).toHaveLength(3);
    const { stdout } = await run("auditor:ada", "audit", "explain", agent.name, "covered");
    expect(stdout).toMatch(/The standing approval\n.*lee approved.*calls like it for 1 hour.*operator:olu ended/s);
    expect(stdout + approved.stdout + approved.stderr).not.toContain("\u001b");
    expect((await auditor.get(`/v1/audit/find?text=${id}`)).body.items.map((each) => each.proposal_id).sort()).toEqual(
      [first.id, "covered"].sort(),
    );
  });

  it("a restore ends every approval, so none regains its count", async () => {
    const agent = shop.agent();
    const approval = await shop.allow(agent, pay(100));
    const backup = (await escbus(["backup", "-"], { env: shop.bus.env })).stdout;
    const env = { ...shop.bus.env, DATABASE_URL: await freshDatabaseUrl() };
    expect((await escbus(["restore", "-"], { env, input: backup })).stderr).toContain(
      "Every standing approval has ended",
    );
    const restored = await openShop({ mode: "given", env });
    onTestFinished(() => restored.bus.stop());
    expect((await restored.bus.as(`agent:${agent.name}`).propose(pay(5))).status).toBe("pending");
    expect((await restored.shown(approval)).status).toBe("restored");
  });
});

it("a gate whose authorization has never started asks about every call", async () => {
  const gate = await startBus({ config: SHOP, services: ["gate"] });
  onTestFinished(() => gate.stop());
  expect((await gate.as("agent:bot").propose(edit("a"))).status).toBe("pending");
});

describe.skipIf(!available("postgres") || !available("kafka"))(
  "with two gates apart from authorization, on Kafka",
  () => {
    it("the count is exact, and a revocation holds on both at once", { timeout: 120_000 }, async () => {
      const env = await clusterEnv();
      const parts = [];
      onTestFinished(() => Promise.all(parts.map((part) => part.stop())));
      for (const services of [["router", "authorization"], ["gate"], ["gate"]]) {
        parts.push(await startBus({ config: SHOP, mode: "given", env, services }));
      }
      const [reviewing, ...gates] = parts;
      const [lee, agents] = [reviewing.as("reviewer:lee"), gates.map((gate) => gate.as("agent:bot"))];
      async function allow(action) {
        const state = await agents[0].propose(action);
        await expect
          .poll(async () => said(await lee.vote(state, "approve", { standing: { for: "1h" } })), { timeout: 60_000 })
          .toBe("200 approved");
        return (await agents[0].decided(state)).decision.standing[0];
      }

      await allow(pay(100));
      const raced = await Promise.all(Array.from({ length: 20 }, (_, n) => agents[n % 2].propose(pay(n + 1))));
      expect(raced.filter(({ status }) => status === "permitted")).toHaveLength(3);

      const { id } = await allow(edit("a"));
      const covered = await agents[1].propose(edit("b"));
      await lee.post(`/v1/standing-approvals/${id}/revoke`, {});
      const after = await Promise.all(agents.map((agent, n) => agent.propose(edit(`c${n}`))));
      expect([covered, ...after].map(({ status }) => status)).toEqual(["permitted", "pending", "pending"]);
      expect(said(await reviewing.as("agent:bot").redeem(covered, edit("b")))).toBe("403 grant_revoked");
    });
  },
);
