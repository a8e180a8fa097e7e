import { expect, vi } from "vitest";
import { callers } from "../support/callers.js";

export const CONFIG = {
  tools: {
    pay: {
      kind: "transaction",
      target: "args.to",
      counterparty: "args.to",
      amount: "args.amount",
      currency: "EUR",
      narrowable: { amount: "lower" },
    },
    refund: {
      kind: "transaction",
      target: "args.order",
      facts: '"order:" + args.order',
      amount: "facts.total",
      currency: "EUR",
    },
    set_password: { kind: "record", secret: ["password"] },
  },
  mandates: [
    {
      mandate_id: "bills",
      agents: ["bank-*"],
      purpose: "Pay the bills.",
      default: "escalate",
      clauses: [
        {
          id: "small",
          effect: "permit",
          match: { kind: ["transaction"], max_amount: { value: "100", currency: "EUR" } },
        },
        { id: "passwords", effect: "permit", match: { verb: ["set_password"] } },
      ],
    },
  ],
  reviewers: { dana: { teams: ["finance"] }, lee: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["team:finance"], wait: "4h" }] }],
};

export const PATIENCE = { timeout: 20_000, interval: 100 };

const DIGEST = `sha256:${"0".repeat(64)}`;

export const pay = (to, amount) => ({ tool: "pay", arguments: { to, amount } });

/** The gate's record of a permitted payment. */
export function evaluated(id, to = "GB29", more = {}) {
  const operation = { kind: "transaction", verb: "pay", target: to, counterparty: to };
  const verdict = { outcome: "permit", clause: "small", mandate: null, operation, reasons: [] };
  const data = { agent: "bank-1", proposal: { id, action: pay(to, 5), ...more }, digest: DIGEST, verdict };
  return { name: "action-evaluated", id, data };
}

export function mandateLoaded(id) {
  const data = { mandate: { id: "bills", version: DIGEST }, text: {}, tools: {}, teams: {} };
  return { name: "mandate-loaded", id, data };
}

/** With a key from the bus's secret of the moment. */
export async function exportedLines(bus, path = "/v1/audit/export") {
  const key = callers(bus.url, bus.env.ESCBUS_SECRET).key("auditor:ada");
  const response = await fetch(bus.url + path, { headers: { authorization: `Bearer ${key}` } });
  return (await response.text()).trimEnd().split("\n");
}

export async function eventRows(bus) {
  return (await exportedLines(bus)).map((line) => JSON.parse(line)).filter((row) => "seq" in row);
}

export async function recorded(bus, count) {
  await vi.waitFor(async () => expect((await eventRows(bus)).length).toBe(count), PATIENCE);
}

export async function publicKeys(bus) {
  return (await fetch(`${bus.url}/.well-known/jwks.json`)).json();
}
