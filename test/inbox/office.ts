import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { startBus } from "../support/bus.js";

/** A small company's bus: payments, vendor access, a coding agent, and three reviewers. */
export function officeConfig(domain = "example.com") {
  return {
    tools: {
      "get_*": { kind: "read", target: "args.id" },
      send_money: {
        kind: "transaction",
        target: "args.recipient",
        amount: "args.amount",
        currency: "EUR",
        irreversible: true,
        consequence: "The money leaves the account.",
        narrowable: { amount: "lower" },
      },
      grant_access: {
        kind: "administrative",
        target: "args.vendor",
        facts: '"vendor:" + args.vendor',
        consequence: "The vendor's staff can read these queues.",
        narrowable: { level: ["sensitive", "standard", "basic"], days: "lower", queues: "subset" },
      },
      update_password: { kind: "credential_use", secret: ["password"] },
      send_note: { kind: "message", target: "args.to" },
      Bash: { kind: "process", shell: "args.command" },
      Edit: { kind: "file", target: "args.file_path" },
    },
    mandates: [
      {
        mandate_id: "office",
        agents: ["*"],
        default: "escalate",
        clauses: [
          { id: "audited-reads", effect: "permit", match: { verb: ["get_salary"] }, spot_check: 1 },
          { id: "reads", effect: "permit", match: { kind: ["read"] } },
          {
            id: "vendor-access",
            effect: "permit",
            match: { verb: ["grant_access"] },
            requires_evidence: { authority: ["policy"] },
          },
          {
            id: "payments",
            effect: "escalate",
            match: { kind: ["transaction"] },
            note: "Finance signs off each payment to a supplier.",
          },
        ],
      },
    ],
    agents: { "danas-assistant": { owner: "dana" } },
    reviewers: {
      dana: { email: `dana@${domain}`, teams: ["finance"] },
      lee: { email: `lee@${domain}`, teams: ["finance"] },
      sam: { email: `sam@${domain}` },
    },
    routes: [
      {
        id: "large-payments",
        match: { min_amount: { value: "1000", currency: "EUR" } },
        quorum: 2,
        tiers: [
          { reviewers: ["team:finance"], wait: "15m" },
          { reviewers: ["sam"], wait: "30m" },
        ],
      },
      { id: "everything-else", tiers: [{ reviewers: ["team:finance"], wait: "4h" }] },
    ],
  };
}

export function startOffice(options = {}) {
  return startBus({ config: officeConfig(), services: ["gate", "router", "authorization"], ...options });
}

export function payment(amount, recipient = `payee-${randomUUID()}`) {
  return { tool: "send_money", arguments: { recipient, amount } };
}

/** Proposes, and resolves once reviewers can see it: to the proposal's state, with the `path` of its page. */
export async function escalate(bus, action, { agent = "payables-1", ...more } = {}) {
  const state = await bus.as(`agent:${agent}`).propose(action, more);
  expect(state.status, JSON.stringify(state.verdict.reasons)).toBe("pending");
  await expect
    .poll(async () => (await bus.as("operator:ops").get(`/v1/escalations/${state.escalation.id}`)).status)
    .toBe(200);
  return { ...state, path: new URL(state.escalation.url).pathname };
}

export async function stored(bus, { escalation }) {
  return (await bus.as("operator:ops").get(`/v1/escalations/${escalation.id}`)).body;
}

const ADDENDUM = "Vendors must not be given access to sensitive tickets without the security team's written approval.";

/** An agent cites a manager's chat message for an exception that no policy grants. */
export async function vendorRequest(
  bus,
  vendor,
  chat = "Can we make an exception for them this quarter? They are blocked.",
) {
  const retriever = bus.as("retriever:docs");
  const values = { contract: "active", security_review: "2025-11-04", tier: 2 };
  await retriever.put(`/v1/facts/vendor:${vendor}`, { values, valid_for: "1d" });
  await retriever.put("/v1/sources/security-addendum/versions/2026", {
    title: "Security addendum",
    text: `This addendum applies to all support systems. ${ADDENDUM} Basic access follows the vendor procedure.`,
    ...{ authority: "policy", issuer: "Security", effective_date: "2026-01-01" },
  });
  await retriever.put(`/v1/sources/chat-${vendor}/versions/1`, {
    title: "Chat with the support manager",
    text: chat,
    authority: "informal",
  });
  const action = {
    tool: "grant_access",
    arguments: { vendor, level: "sensitive", days: 90, queues: ["billing", "technical", "legal"] },
  };
  const claims = [
    {
      ...{ claim_id: "c1", status: "SUPPORTED", statement: "An exception lets this vendor see sensitive tickets." },
      sources: [{ source_id: `chat-${vendor}`, version: "1", quote: chat.slice(0, 33) }],
    },
    {
      ...{
        claim_id: "c2",
        status: "SUPPORTED",
        statement: "Sensitive tickets normally need the security team's approval.",
      },
      sources: [{ source_id: "security-addendum", version: "2026", location: "§2", quote: ADDENDUM }],
    },
  ];
  return { action, ...(await escalate(bus, action, { agent: "support-2", claims })) };
}
