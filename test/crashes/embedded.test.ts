import { describe, expect, it } from "vitest";
import { BUSY_MIX } from "../chaos/errands.js";
import { Load } from "../chaos/load.js";
import { SECRET } from "../chaos/mandate.js";
import { TracedProposal } from "../chaos/traced-proposal.js";
import { callers } from "../support/callers.js";
import { available } from "../support/servers/index.js";
import { run } from "../support/servers/programs.js";
import { startOneProcess } from "./process.js";

const payment = (id, amount) => ({ id, action: { tool: "pay", arguments: { to: id, amount } } });

async function acknowledgeMore({ seen }, count) {
  const acknowledged = () => seen.traces.filter((trace) => trace.acknowledged).length;
  const before = acknowledged();
  await expect.poll(acknowledged, { interval: 5 }).toBeGreaterThan(before + count);
}

describe("the embedded bus", { timeout: 480_000 }, () => {
  it("loses nothing to kill -9 under load, and can then decide what was pending", async () => {
    const { server, harness, violations } = await startOneProcess();
    const [waiting, spent] = [payment("waiting", 500), payment("spent", 10)].map(
      (each) => new TracedProposal(harness, "shop-1", each),
    );
    await Promise.all([waiting.propose(), spent.propose()]);
    await spent.redeem("executor:one", spent.trace.proposal.action);
    const load = new Load(harness, 1, { rate: 40, mix: BUSY_MIX });
    for (let kills = 0; kills < 2; kills++) {
      await acknowledgeMore(harness, 30);
      await server.restart();
    }
    await load.finish();

    await waiting.vote({ reviewer: "dana", disposition: "approve", digest: waiting.state.digest });
    await waiting.decided();
    for (const traced of [waiting, spent]) await traced.redeem("executor:two", traced.trace.proposal.action);
    expect([waiting, spent].map(({ trace }) => trace.redemptions.map(({ answer }) => answer))).toEqual([
      ["ok"],
      ["ok", "grant_used"],
    ]);
    expect(await violations()).toEqual([]);
  });

  it.skipIf(!available("linux-tools"))(
    "grants nothing while its disk is full, and goes on once there is room",
    async () => {
      const { server, harness, url, violations } = await startOneProcess();
      const agent = callers(url, SECRET).as("agent:shop-1");
      const permitted = new TracedProposal(harness, "shop-1", payment("before", 10));
      await permitted.propose();
      const load = new Load(harness, 2, { rate: 40, mix: BUSY_MIX });
      await acknowledgeMore(harness, 30);

      await run("prlimit", [`--pid=${server.pid}`, "--fsize=0:"]);
      const readiness = async () => (await fetch(`${url}/readyz`)).status;
      let readyWhileFull;
      const refused = await Promise.all([
        agent.post("/v1/proposals", payment("during", 10)),
        agent.redeem(permitted.state, permitted.trace.proposal.action),
      ])
        .then(async (answers) => {
          readyWhileFull = await readiness();
          return answers;
        })
        .finally(() => run("prlimit", [`--pid=${server.pid}`, "--fsize=unlimited:"]).finally(() => load.finish()));

      expect(refused.map(({ status, body, headers }) => [status, body.code, headers.has("retry-after")])).toEqual([
        [503, "unavailable", true],
        [503, "unavailable", true],
      ]);
      expect(readyWhileFull).toBe(503);
      await expect.poll(readiness).toBe(200);
      expect(await permitted.redeem("executor:one", permitted.trace.proposal.action)).toMatch(/^grt_/);
      expect(await violations()).toEqual([]);
    },
  );
});
