import { vi } from "vitest";
import { grantIdOf } from "../../schemas/ids.js";
import { CONFIG as BANK, pay } from "../audit/record.js";

export const AGENT = "bank-1";
const MINUTE = 60_000;

export const CONFIG = {
  tools: BANK.tools,
  mandates: [
    {
      ...BANK.mandates[0],
      clauses: [
        { id: "refunds", effect: "permit", match: { verb: ["refund"] }, limit: { count: 1, per: "30d" } },
        { id: "passwords", effect: "permit", match: { verb: ["set_password"] }, spot_check: 1 },
        BANK.mandates[0].clauses[0],
      ],
    },
  ],
  reviewers: { dana: {}, lee: {} },
  notifiers: { pager: { reviewers: ["dana"] } },
  routes: [
    {
      id: "large",
      match: { min_amount: { value: "1000", currency: "EUR" } },
      quorum: 2,
      tiers: [{ reviewers: ["dana", "lee"], wait: "1d" }],
    },
    { id: "rest", tiers: [{ reviewers: ["dana"], wait: "1h" }] },
  ],
  settings: { grant_ttl: "30m" },
};

export const until = (holds) => vi.waitUntil(holds, { timeout: 30_000 });

async function ok(call) {
  const { status, body } = await call;
  if (status >= 300) throw new Error(`${status}: ${JSON.stringify(body)}`);
  return body;
}

/** Takes a proposal to each state that one can be stored in. Its id says which. Returns the actions by id. */
export async function liveThroughEveryState(bus) {
  const [agent, retriever, operator] = [`agent:${AGENT}`, "retriever:shop", "operator:olu"].map(bus.as);
  const actions = {};
  const propose = (id, action, more) => {
    actions[id] = action;
    return agent.propose(action, { id, run: "run-1", ...more });
  };
  const vote = (state, ...rest) => ok(bus.as("reviewer:dana").vote(state, ...rest));
  const decide = async (id, disposition, more) => {
    const state = await propose(id, pay(id, 500));
    await vote(state, disposition, more);
    return agent.decided(state);
  };
  const onGrant = (who, id, path, body) => ok(who.post(`/v1/grants/${grantIdOf(AGENT, id)}/${path}`, body));
  const run = async (state, result) => {
    await ok(agent.redeem(state, actions[state.id]));
    await onGrant(agent, state.id, "outcome", { result });
  };
  const happened = (name) => until(async () => (await bus.events(name)).length > 0);

  await decide("approved-lapsed", "approve");
  await propose("expired", pay("expired", 500));
  await until(async () => (await operator.get("/v1/escalations?status=pending")).body.items.length > 0);
  bus.clock.jump(55 * MINUTE);
  await happened("reminder-due");
  bus.clock.jump(10 * MINUTE);
  await agent.decided({ id: "expired" });
  await happened("grant-lapsed");

  await ok(retriever.put("/v1/sources/terms/versions/1", { title: "Terms", text: "Refunds take ten days." }));
  await ok(retriever.put("/v1/facts/order:7", { values: { total: "20" }, valid_for: "30d" }));
  const sources = [{ source_id: "terms", version: "1", quote: "ten days" }];
  const claims = [{ claim_id: "c1", statement: "It is in time.", status: "SUPPORTED", sources }];
  await run(await propose("permitted-used", { tool: "refund", arguments: { order: "7" } }, { claims }), "succeeded");
  await propose("permitted-unused", { tool: "set_password", arguments: { password: "sample-password" } });
  await run(await propose("permitted-unconfirmed", pay("unconfirmed", 5)), "unknown");
  await propose("denied", { tool: "unheard_of", arguments: {} });

  await run(await decide("approved-used", "approve"), "failed");
  await decide("approved-unused", "approve");
  await decide("approved-revoked", "approve");
  await onGrant(operator, "approved-revoked", "revoke");
  await decide("narrowed", "narrow", { action: pay("narrowed", 200) });
  await decide("evidence-requested", "request_evidence", { comment: "Which invoice?" });

  const rejected = await propose("rejected", pay("rejected", 500), { confidence: 0.9, model: { name: "m1" } });
  const relayed = { escalation_id: rejected.escalation.id, reviewer: "dana", digest: rejected.digest };
  await bus.publish("notifier:pager", { name: "vote-submitted", data: { ...relayed, disposition: "reject" } });
  await agent.decided(rejected);
  await bus.publish("notifier:pager", { name: "vote-submitted", data: { ...relayed, disposition: "approve" } });

  const options = [{ id: "wait", label: "Wait", consequence: "Nothing is paid today." }];
  const question = { situation: "Two invoices match.", decision_required: "Pay or wait?", options };
  await vote(await propose("answered", undefined, { question }), "answer", { option: "wait" });
  await propose("withdrawn", pay("withdrawn", 500));
  await ok(agent.post("/v1/proposals/withdrawn/withdraw"));
  await Promise.all(["answered", "withdrawn"].map((id) => agent.decided({ id })));

  const { escalation } = await propose("pending", pay("pending", 500));
  const unreached = { escalation_id: escalation.id, reviewer: "dana", channel: "pager" };
  await bus.publish("notifier:pager", { name: "notification-failed", data: unreached });
  await vote(await propose("pending-one-vote", pay("pending-one-vote", 5000)), "approve");

  for (const event of [
    { type: "run-started", level: "L1" },
    { type: "worker-stepped", unit: "u1", from: "small", to: "large", reason: "stalled" },
    { type: "unit-finished", unit: "u1", worker: "large", routing_tier: "local" },
  ]) {
    await ok(agent.post("/v1/runs/run-1/events", { id: event.type, ...event }));
  }
  const [check] = (await ok(operator.get("/v1/spot-checks"))).items;
  await ok(bus.as("reviewer:dana").post(`/v1/spot-checks/${check.id}/finding`, { finding: "right" }));
  await ok(bus.as("reviewer:lee").post("/v1/sessions/end", {}));
  await bus.publish(`agent:${AGENT}`, { name: "action-proposed", data: { id: "invalid" } });
  await bus.publish(`agent:${AGENT}`, { name: "reminder-due", data: {} });
  for (const name of ["vote-refused", "proposal-refused", "notification-sent"]) await happened(name);
  return actions;
}
