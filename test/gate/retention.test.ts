import { expect, it } from "vitest";
import { call, MINUTE, mandate, permit, useFleet } from "./fleet.js";

const once = (id, per) => mandate(id, [permit("once", { verb: ["pay"] }, { limit: { count: 1, per } })]);

const { agent, bus, decide, escalation, facts, jump, ok } = useFleet(
  {
    mandates: [once("weekly", "7d"), once("hourly", "1h")],
    settings: { retention: "1s" },
  },
  // The other files run on PostgreSQL where there is one, so this one takes the gate's SQL to the embedded database.
  { mode: "pglite" },
);

const pay = (amount, to) => call("pay", { to, amount });
const count = async (table) => (await bus().runtime.db.query(`select from gate.${table}`)).length;

it("removes the bodies of finished proposals, and keeps their ids and all that is live", async () => {
  const [bank, weekly, hourly] = [agent(), agent("weekly"), agent("hourly")];
  await bank.propose(pay(5, "a"), { id: "old" });
  await decide(await bank.propose(pay(500, "b"), { id: "rejected" }), "reject");
  await decide(await bank.propose(pay(500, "c"), { run: "stopped" }), "answer", { option: "stop" });
  const pending = await bank.propose(pay(500, "d"));
  await escalation(pending);
  for (const limited of [weekly, hourly]) await limited.propose(pay(5, "a"));
  await facts("stale", { total: 1 }, "1m");
  jump(120 * MINUTE);
  const unredeemed = await bank.propose(pay(5, "e"));
  // A round of retention runs at each start.
  await bus().restart(() => jump(MINUTE));

  await expect.poll(async () => (await bank.get("/v1/proposals/old")).status).toBe(404);
  expect((await ok(bank.get("/v1/proposals"))).items).toEqual([pending, unredeemed]);
  expect([await count("proposals where proposal is not null"), await count("facts")]).toEqual([2, 0]);
  // The pending escalation and the stopped run are still needed, and the rejection is not.
  expect(await count("history")).toBe(2);
  expect((await ok(bank.post("/v1/proposals", { id: "old", action: pay(5, "a") }), 409)).code).toBe("id_conflict");
  expect([
    await bank.tries(pay(5, "d")),
    await bank.tries(call("look"), { run: "stopped" }),
    await weekly.tries(pay(5, "b")),
  ]).toEqual(["denied held_by_escalation", "denied run_stopped", "pending over_limit"]);
  expect([await hourly.tries(pay(5, "b")), await hourly.tries(pay(5, "c"))]).toEqual([
    "permitted",
    "pending over_limit",
  ]);
  expect((await decide(pending, "approve")).status).toBe("approved");
});
