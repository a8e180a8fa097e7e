import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { keyIdOf } from "../../platform/keys/keyring.js";
import { verifyExport } from "../../services/audit/verify.js";
import { CONFIG, eventRows, exportedLines, pay, publicKeys } from "../audit/record.js";
import { startBus, TEST_SECRET } from "../support/bus.js";
import { callers } from "../support/callers.js";

const NEW_SECRET = "the-secret-after-the-rotation-0123";
let bus;
beforeAll(async () => {
  bus = await startBus({ config: CONFIG });
});
afterAll(() => bus.stop());

describe("revoking one key", () => {
  it("stops its requests and its records with no restart, and its successor finds its work", async () => {
    const state = await bus.as("agent:bank-leaked").propose(pay("leaked", 5));
    await bus.reconfigure({ ...CONFIG, revoked_keys: [keyIdOf(bus.key("agent:bank-leaked"))] });
    const path = `/v1/proposals/${state.id}`;
    expect((await bus.as("agent:bank-leaked").get(path)).status).toBe(401);
    const successor = { authorization: `Bearer ${bus.key("agent:bank-leaked", 2)}` };
    expect((await bus.as("agent:bank-leaked").send("GET", path, undefined, successor)).body).toEqual(state);

    await bus.publish("agent:bank-leaked", { name: "action-proposed", data: { id: "late", action: pay("late", 5) } });
    await expect
      .poll(async () => (await bus.deadLetters()).map(({ reason }) => reason))
      .toEqual([expect.stringMatching(/^bad signature/)]);
  });
});

describe("rotating the secret", () => {
  it("keeps work of every kind through the overlap, and ends the old keys after it", async () => {
    const [old, renewed] = [bus.as, callers(bus.url, NEW_SECRET).as];
    const agent = old("agent:bank-1");
    const [pending, outlasting] = [await agent.propose(pay("a", 500)), await agent.propose(pay("b", 500))];
    const [live, used, stale] = await Promise.all(["c", "d", "e"].map((to) => agent.propose(pay(to, 5))));
    const reviewed = await agent.propose(pay("f", 500));
    await old("reviewer:dana").vote(reviewed, "approve");
    const approved = await agent.decided(reviewed);
    await agent.redeem(used, pay("d", 5));
    await expect.poll(async () => (await eventRows(bus)).map(({ name }) => name)).toContain("grant-redeemed");
    const [oldExport, oldKeys] = [await exportedLines(bus), await publicKeys(bus)];
    const { head } = await verifyExport(oldExport, oldKeys);
    const { url: link } = (await old("reviewer:dana").post("/v1/sign-in-links", {})).body;
    const deadLetters = await bus.deadLetters();

    await bus.restart(() =>
      Object.assign(bus.env, { ESCBUS_SECRET: NEW_SECRET, ESCBUS_ACCEPTED_SECRETS: TEST_SECRET }),
    );
    // Records as the old secret signed them: an agent's, and that of a replica which has not been restarted yet.
    await bus.publish("agent:bank-1", { name: "action-proposed", data: { id: "in-flight", action: pay("g", 5) } });
    const withdrawn = await agent.propose(pay("h", 500));
    const withdrawal = { agent: "bank-1", proposal_id: withdrawn.id, escalation_id: withdrawn.escalation.id };
    await agent.post(`/v1/proposals/${(await agent.propose(pay("i", 5))).id}/withdraw`);
    await expect.poll(() => bus.events("withdrawal-requested")).toHaveLength(1);
    const [{ data }] = await bus.events("withdrawal-requested");
    await bus.publish("service:gate", { name: "withdrawal-requested", data: { ...data, ...withdrawal } });
    await expect.poll(async () => (await agent.get("/v1/proposals/in-flight")).body.status).toBe("permitted");
    expect((await agent.decided(withdrawn)).status).toBe("withdrawn");

    expect((await old("reviewer:dana").vote(pending, "approve")).status).toBe(200);
    expect((await renewed("agent:bank-1").redeem(await agent.decided(pending), pay("a", 500))).status).toBe(200);
    expect((await agent.redeem(live, pay("c", 5))).status).toBe(200);
    expect((await agent.redeem(approved, pay("f", 500))).status).toBe(200);
    const signedAgain = await agent.decided(used);
    expect(signedAgain.grant).not.toBe(used.grant);
    expect((await agent.redeem(signedAgain, pay("d", 5))).body.code).toBe("grant_used");
    expect((await fetch(link)).status).toBe(200);
    expect((await verifyExport(oldExport, await publicKeys(bus))).ok).toBe(true);
    expect(await bus.deadLetters()).toEqual(deadLetters);

    await bus.restart(() => delete bus.env.ESCBUS_ACCEPTED_SECRETS);
    expect((await agent.get("/v1/proposals")).status).toBe(401);
    expect((await renewed("agent:bank-1").redeem(stale, pay("e", 5))).body.code).toBe("grant_invalid");
    expect((await renewed("reviewer:dana").vote(outlasting, "approve")).status).toBe(200);
    expect((await verifyExport(oldExport, await publicKeys(bus))).ok).toBe(false);
    expect(await verifyExport(await exportedLines(bus), await publicKeys(bus), head)).toMatchObject({
      ok: true,
      unsealed_through: 0,
    });
  });
});
