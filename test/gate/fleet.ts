import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect } from "vitest";
import { startBus } from "../support/bus.js";

export { call } from "../policy/builders.js";

export const MINUTE = 60_000;

const payment = { kind: "transaction", target: "args.to", counterparty: "args.to", amount: "args.amount" };

const TOOLS = {
  look: { kind: "read", target: "args.to" },
  pay: { ...payment, currency: "EUR", narrowable: { amount: "lower" }, consequence: "The money leaves." },
  pay_dollars: { ...payment, currency: "USD" },
  wire: { ...payment, currency: "args.currency" },
  tip: { kind: "transaction", amount: "args.amount", currency: "EUR", narrowable: { amount: "lower" } },
  ship: { kind: "record", target: "args.to", confirm_within: "5m" },
  note: { kind: "record", target: "args.to" },
  erase: { kind: "administrative", target: "args.to", irreversible: true },
  mail: { kind: "message", counterparty: ["args.to", "args.cc"] },
  login: { kind: "credential_use", secret: ["password"] },
  Bash: { kind: "process", shell: "args.command" },
  refund: {
    kind: "transaction",
    target: "args.order",
    facts: '"order:" + args.order',
    amount: "facts.total",
    currency: "USD",
  },
};

export const permit = (id, match, more = {}) => ({ id, effect: "permit", match, ...more });
export const upTo = (value, currency = "EUR") => ({ max_amount: { value, currency } });

/** For the agents whose names start with its id. */
export function mandate(id, clauses, more = {}) {
  return { mandate_id: id, agents: [`${id}-*`], default: "escalate", clauses, ...more };
}

export const EVERYDAY = [
  permit("reads", { kind: ["read"] }),
  permit("records", { kind: ["record"] }),
  permit("small", { verb: ["pay", "tip"], ...upTo("100") }),
  { id: "no-mail", effect: "deny", match: { verb: ["mail"] } },
];

export function configOf({ mandates = [], tools = {}, ...rest } = {}) {
  return {
    tools: { ...TOOLS, ...tools },
    mandates: [...mandates, mandate("bank", EVERYDAY), mandate("team", EVERYDAY, { shared_history: true })],
    reviewers: { dana: {} },
    routes: [{ id: "all", tiers: [{ reviewers: ["dana"], wait: "1d" }] }],
    ...rest,
  };
}

/** The status and the reason codes, without the clause's own, as one line. */
export function brief({ status, verdict }) {
  const codes = verdict.reasons.map(({ code }) => code).filter((code) => !code.endsWith("clause_matched"));
  return [status, ...codes].join(" ");
}

export const claimsOf = ({ grant }) => JSON.parse(Buffer.from(grant.split(".")[1], "base64url").toString());

/** The people and programs around one bus. `current` gives the bus, once it has started. */
export function fleetOf(current) {
  const as = (source) => current().as(source);
  const ok = async (request, status = 200) => {
    const response = await request;
    expect(response.status, JSON.stringify(response.body)).toBe(status);
    return response.body;
  };
  return {
    as,
    ok,
    /** An agent with no past. */
    agent(mandateId = "bank") {
      const name = `${mandateId}-${randomUUID().slice(0, 8)}`;
      const caller = as(`agent:${name}`);
      return { ...caller, name, tries: async (action, more) => brief(await caller.propose(action, more)) };
    },
    /** Votes, and gives the state once the gate knows the decision. */
    async decide(state, disposition, more) {
      await ok(as("reviewer:dana").vote(state, disposition, more));
      return as(`agent:${state.agent}`).decided(state);
    },
    async withdraw(state) {
      const agent = as(`agent:${state.agent}`);
      await ok(agent.post(`/v1/proposals/${state.id}/withdraw`), 202);
      return agent.decided(state);
    },
    escalation: (state) => ok(as("operator:ops").get(`/v1/escalations/${state.escalation.id}`)),
    source: (id, version, body) =>
      ok(as("retriever:docs").put(`/v1/sources/${id}/versions/${version}`, { title: id, ...body })),
    facts: (key, values, valid_for = "1h") => ok(as("retriever:docs").put(`/v1/facts/${key}`, { values, valid_for })),
    /** The data of this agent's events of one name, once there are `count`. */
    async eventsOf({ name: agent }, name, count) {
      const read = async () =>
        (await current().events(name))
          .filter(({ source, data }) => data.agent === agent || source === `agent:${agent}`)
          .map(({ data }) => data);
      await expect.poll(async () => (await read()).length).toBe(count);
      return read();
    },
  };
}

/** One bus for a file. */
export function useFleet(config, options = {}) {
  let bus;
  beforeAll(async () => {
    bus = await startBus({ config: configOf(config), services: ["gate", "router", "authorization"], ...options });
  });
  afterAll(() => bus?.stop());
  return { ...fleetOf(() => bus), bus: () => bus, jump: (ms) => bus.clock.jump(ms) };
}
