import { createLocalJWKSet, decodeJwt, generateKeyPair, jwtVerify, SignJWT } from "jose";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { grantIdOf } from "../../schemas/ids.js";
import { call, FIRM, MINUTE, openFirm, pay, said } from "./firm.js";

let firm;
beforeAll(async () => {
  firm = await openFirm();
});
afterAll(() => firm.bus.stop());

const idOf = ({ grant }) => decodeJwt(grant).jti;
const redeem = async (caller, state, action, more) => said(await caller.redeem(state, action, more));
const report = async (caller, state, result, more) =>
  said(await caller.post(`/v1/grants/${idOf(state)}/outcome`, { result, ...more }));
const revoke = async (caller, state) => said(await caller.post(`/v1/grants/${idOf(state)}/revoke`));

describe("a grant", () => {
  it("verifies with jose against the published keys, and says no more than was decided", async () => {
    const agent = firm.agent();
    await firm.bus.as("retriever:orders").put("/v1/facts/order:7", { values: { total: 80 }, valid_for: "1h" });
    const state = await agent.approved(call("refund", { order: "7" }));
    const keys = createLocalJWKSet(await (await fetch(`${firm.bus.url}/.well-known/jwks.json`)).json());
    const { payload, protectedHeader } = await jwtVerify(state.grant, keys, { typ: "escbus-grant+jwt" });
    const decidedAt = Date.parse(state.decision.at) / 1000;
    expect(protectedHeader.alg).toBe("EdDSA");
    expect(payload).toEqual({
      ...{ jti: expect.stringMatching(/^grt_/), sub: agent.name, digest: state.digest, mandate: state.verdict.mandate },
      ...{ proposal_id: state.id, escalation_id: state.escalation.id, facts: { total: 80 }, facts_key: "order:7" },
      ...{ basis: "review", needs: ["permission"], approvers: ["lee"] },
      ...{ iat: Math.floor(decidedAt), exp: Math.ceil(decidedAt + 600) },
    });
    expect((await jwtVerify((await agent.propose(pay(20))).grant, keys)).payload.basis).toBe("mandate");
    expect(await redeem(agent, state, call("refund", { order: "7" }))).toBe("200");
  });

  it("works once, for its agent or an executor", async () => {
    const agent = firm.agent();
    const state = await agent.approved(pay(500));
    expect(await redeem(firm.agent(), state, pay(500))).toBe("403 grant_mismatch");
    expect(await redeem(firm.operator, state, pay(500))).toBe("403 forbidden");
    const { body } = await firm.bus.as("executor:bank").redeem(state, pay(500));
    expect(body).toEqual({ grant_id: idOf(state), agent: agent.name, basis: "review", approvers: ["lee"] });
    expect(await redeem(agent, state, pay(500))).toBe("409 grant_used");
  });

  it("answers the same attempt again only to the same key, and before any outcome", async () => {
    const agent = firm.agent();
    const state = await agent.propose(pay(20));
    const again = (caller, attempt) => redeem(caller, state, pay(20), { attempt });
    expect([await again(agent, "a"), await again(agent, "a")]).toEqual(["200", "200"]);
    const secondKey = { authorization: `Bearer ${firm.bus.key(`agent:${agent.name}`, 2)}` };
    const others = [
      await again(agent, "b"),
      await again(agent),
      await again(firm.bus.as("executor:bank"), "a"),
      said(await agent.post("/v1/grants/redeem", { grant: state.grant, action: pay(20), attempt: "a" }, secondKey)),
    ];
    await report(agent, state, "succeeded");
    expect([...others, await again(agent, "a")]).toEqual(Array(5).fill("409 grant_used"));
    await expect.poll(() => firm.eventsOf(agent, "outcome-reported")).toHaveLength(1);
    expect(await firm.eventsOf(agent, "grant-redeemed")).toHaveLength(1);
  });

  it("covers no other action, whatever the order of keys, and is not spent by a mismatch", async () => {
    const agent = firm.agent();
    const state = await agent.propose(pay(20));
    const withProto = JSON.parse('{"to":"acme","amount":20,"__proto__":{"to":"thief"}}');
    const others = [pay(19), pay("20"), { ...pay(20), cwd: "/" }, call("pay", { ...pay(20).arguments, memo: null })];
    for (const action of others) expect(await redeem(agent, state, action)).toBe("403 grant_mismatch");
    expect(await redeem(agent, state, call("pay", withProto))).toMatch(/^(400 invalid_request|403 grant_mismatch)$/);
    expect(await redeem(agent, state, { arguments: { amount: 20, to: "acme" }, tool: "pay" })).toBe("200");
  });

  it("is refused unless this bus signed it as it stands", async () => {
    const agent = firm.agent();
    const { grant } = await agent.propose(pay(20));
    const [header, payload, signature] = grant.split(".");
    const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
    const foreign = await new SignJWT(decodeJwt(grant))
      .setProtectedHeader(JSON.parse(Buffer.from(header, "base64url").toString()))
      .sign((await generateKeyPair("EdDSA")).privateKey);
    const longer = `${header}.${encoded({ ...decodeJwt(grant), exp: 2 ** 32 })}.${signature}`;
    for (const forged of [
      "",
      "grant",
      foreign,
      longer,
      `${encoded({ alg: "none" })}.${payload}.`,
      `${header}.${payload}.`,
    ]) {
      expect(await redeem(agent, { grant: forged }, pay(20))).toBe("403 grant_invalid");
    }
  });

  it("is refused while today's mandate denies it or has a need that it has not met", async () => {
    const [agent, suspended] = [firm.agent(), firm.agent()];
    const [permitted, reviewed] = [await agent.propose(pay(20)), await agent.approved(pay(500))];
    const theirs = await suspended.approved(pay(500));
    await firm.bus.reconfigure({
      ...FIRM,
      mandates: [{ ...FIRM.mandates[0], requires_human: ["transaction"] }],
      agents: { [suspended.name]: { suspended: true } },
    });
    const answers = [
      await redeem(agent, permitted, pay(20)),
      await redeem(suspended, theirs, pay(500)),
      await redeem(agent, reviewed, pay(500)),
    ];
    await firm.bus.reconfigure(FIRM);
    expect(answers).toEqual(["403 mandate_changed", "403 mandate_changed", "200"]);
    expect(await redeem(agent, permitted, pay(20))).toBe("200");
  });

  it("expires with its shortest route's time, and if reviewed and unused is reported as lapsed", async () => {
    const agent = firm.agent("bot-#-of-dana");
    const pending = await agent.propose(pay(500), { signals: [{ trigger: "disputed_consent" }] });
    for (const name of ["lee", "pat"]) await firm.reviewer(name).vote(pending, "approve");
    const [brief, unused, used] = [
      await agent.decided(pending),
      await agent.propose(pay(20)),
      await agent.approved(pay(600)),
    ];
    await redeem(agent, used, pay(600), { attempt: "a" });
    firm.bus.clock.jump(2 * MINUTE + 1000);
    expect(await redeem(agent, brief, pay(500))).toBe("410 grant_expired");
    firm.bus.clock.jump(8 * MINUTE);
    expect(await redeem(agent, unused, pay(20))).toBe("410 grant_expired");
    expect(await redeem(agent, used, pay(600), { attempt: "a" })).toBe("409 grant_used");
    await expect
      .poll(() => firm.eventsOf(agent, "grant-lapsed"))
      .toEqual([
        {
          ...{ grant_id: idOf(brief), agent: agent.name, proposal_id: brief.id, escalation_id: brief.escalation.id },
          ...{ approvers: ["lee", "pat"], owner: "dana" },
        },
      ]);
    expect((await firm.read(brief)).grant.status).toBe("lapsed");
  });
});

describe("revoking", () => {
  it("is for an approver or an operator, until the grant is used", async () => {
    const agent = firm.agent();
    const [reviewed, permitted, used] = [
      await agent.approved(pay(500)),
      await agent.propose(pay(20)),
      await agent.approved(pay(600)),
    ];
    const [lee, kim] = [firm.reviewer("lee"), firm.reviewer("kim")];
    const refused = [await revoke(kim, reviewed), await revoke(agent, reviewed), await revoke(lee, permitted)];
    expect(refused).toEqual(Array(3).fill("403 forbidden"));
    const done = [await revoke(lee, reviewed), await revoke(lee, reviewed), await revoke(firm.operator, permitted)];
    expect(done).toEqual(Array(3).fill("200 revoked"));
    expect(await redeem(agent, reviewed, pay(500))).toBe("403 grant_revoked");
    expect(await redeem(agent, permitted, pay(20))).toBe("403 grant_revoked");
    await redeem(agent, used, pay(600));
    expect(await revoke(lee, used)).toBe("409 grant_used");
    expect(said(await firm.operator.post("/v1/grants/nonsense/revoke"))).toBe("404 not_found");
  });

  it("gives 404 for an id that was never issued, and finds a permit's under any proposal id", async () => {
    const agent = firm.agent();
    const [permitted, pending] = [
      await agent.propose(pay(20), { id: 'é "\\ / 😀 \u2028 %s' }),
      await agent.propose(pay(500)),
    ];
    const real = idOf(permitted);
    for (const id of [real.slice(0, -1) + (real.endsWith("0") ? "1" : "0"), grantIdOf(agent.name, pending.id)]) {
      expect(said(await firm.operator.post(`/v1/grants/${id}/revoke`))).toBe("404 not_found");
    }
    expect(await revoke(firm.operator, permitted)).toBe("200 revoked");
    await expect
      .poll(() => firm.eventsOf(agent, "grant-revoked"))
      .toEqual([
        { grant_id: real, agent: agent.name, proposal_id: permitted.id, by: expect.stringMatching(/^operator:/) },
      ]);
  });

  it("still works for a permit while the gate has not been upgraded", async () => {
    const agent = firm.agent();
    const permitted = await agent.propose(pay(20));
    await firm.bus.runtime.db.query("alter view gate.permits rename to hidden");
    onTestFinished(() => firm.bus.runtime.db.query("alter view gate.hidden rename to permits"));
    expect(await revoke(firm.operator, permitted)).toBe("200 revoked");
    expect(await redeem(agent, permitted, pay(20))).toBe("403 grant_revoked");
  });

  it("follows a withdrawal that lost the race to a vote, and one that won leaves nothing to vote on", async () => {
    const agent = firm.agent();
    const [late, prompt] = [await agent.approved(pay(500, "a")), await agent.propose(pay(500, "b"))];
    for (const { id } of [late, prompt]) await agent.post(`/v1/proposals/${id}/withdraw`);
    expect((await agent.decided(prompt)).status).toBe("withdrawn");
    expect(said(await firm.reviewer("lee").vote(prompt, "approve"))).toBe("409 already_decided");
    await expect
      .poll(async () => (await firm.eventsOf(agent, "grant-revoked")).map(({ grant_id }) => grant_id))
      .toEqual([idOf(late)]);
    expect(await redeem(agent, late, pay(500, "a"))).toBe("403 grant_revoked");
  });
});

describe("outcomes", () => {
  async function questionFor(agent) {
    const questions = async () => (await firm.eventsOf(agent, "escalation-raised")).filter(({ confirms }) => confirms);
    await expect.poll(questions).toHaveLength(1);
    const [{ id, digest }] = await questions();
    return { escalation: { id }, digest };
  }

  it("come from the redeemer or an operator, and a definite one never changes", async () => {
    const [agent, executor] = [firm.agent(), firm.bus.as("executor:bank")];
    const state = await agent.approved(pay(500));
    expect(await report(agent, state, "succeeded")).toBe("404 not_found");
    await redeem(executor, state, pay(500));
    for (const other of [agent, firm.bus.as("agent:bank")])
      expect(await report(other, state, "failed")).toBe("403 forbidden");
    expect(await report(executor, state, "succeeded", { reference: "tx-1" })).toBe("200 redeemed");
    expect(await report(firm.operator, state, "succeeded", { reference: "tx-2" })).toBe("200 redeemed");
    for (const result of ["failed", "unknown"])
      expect(await report(firm.operator, state, result)).toBe("409 id_conflict");
    expect((await firm.read(state)).grant.outcome).toEqual({
      result: "succeeded",
      reference: "tx-1",
      at: expect.any(String),
    });
  });

  it("hold the same action while one is unknown, until a person says what happened", async () => {
    const agent = firm.agent();
    const [first, second] = [await agent.propose(pay(20)), await agent.propose(pay(20))];
    await redeem(agent, first, pay(20));
    await report(agent, first, "unknown");
    expect(await redeem(agent, second, pay(20))).toBe("409 unconfirmed");
    const [question, pat] = [await questionFor(agent), firm.reviewer("pat")];
    for (const disposition of ["approve", "reject"])
      expect(said(await pat.vote(question, disposition))).toBe("400 invalid_request");
    expect(said(await pat.vote(question, "answer", { option: "no_effect" }))).toBe("200 answered");
    expect(await redeem(agent, second, pay(20))).toBe("200");
    expect(await report(agent, first, "succeeded")).toBe("409 id_conflict");
  });

  it("become unknown after confirm_within, and a late definite one withdraws the question", async () => {
    const [agent, wire] = [firm.agent(), call("wire", { to: "acme", amount: 20 })];
    const state = await agent.propose(wire);
    await redeem(agent, state, wire);
    firm.bus.clock.jump(5 * MINUTE);
    const question = await questionFor(agent);
    await report(agent, state, "succeeded");
    await expect.poll(async () => (await firm.read(question)).status).toBe("withdrawn");
    expect((await firm.eventsOf(agent, "outcome-reported")).map(({ result, by }) => [result, by])).toEqual([
      ["unknown", "service:authorization"],
      ["succeeded", `agent:${agent.name}`],
    ]);
  });
});

it("retention removes bodies and details, and keeps what is live and that a grant was used", async () => {
  const agent = firm.agent();
  const settings = { grant_ttl: "1d", retention: "10m" };
  await firm.bus.reconfigure({ ...FIRM, settings });
  const [used, live] = [await agent.approved(pay(500, "a")), await agent.approved(pay(500, "b"))];
  const pending = await agent.escalate(pay(500, "c"));
  await redeem(agent, used, pay(500, "a"));
  await report(agent, used, "succeeded", { detail: "Paid to account 12345." });
  await firm.bus.restart(() => firm.bus.clock.jump(11 * MINUTE));

  const outcome = async () =>
    (await agent.post(`/v1/grants/${idOf(used)}/outcome`, { result: "succeeded" })).body.outcome;
  await expect.poll(outcome).toEqual({ result: "succeeded", at: expect.any(String) });
  expect([(await firm.read(live)).code, (await firm.read(pending)).status]).toEqual(["not_found", "pending"]);
  expect(await redeem(agent, used, pay(500, "a"))).toBe("409 grant_used");

  const data = { agent: agent.name, proposal_id: live.id, escalation_id: live.escalation.id };
  await firm.bus.publish("service:gate", { name: "withdrawal-requested", data });
  await expect.poll(() => firm.eventsOf(agent, "grant-revoked")).toHaveLength(1);
  expect(await redeem(agent, live, pay(500, "b"))).toBe("403 grant_revoked");
});
