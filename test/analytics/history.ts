import { compilePolicy } from "../../policy/compile.js";
import { digestOf } from "../../policy/digest.js";
import { judge } from "../../policy/judge.js";
import { Config } from "../../schemas/config.js";
import { EVENTS } from "../../schemas/events/catalogue.js";
import { escalationIdOf, grantIdOf } from "../../schemas/ids.js";
import { needsOf } from "../../schemas/reasons.js";

export const CONFIG = {
  tools: {
    look: { kind: "read" },
    pay: { kind: "transaction", counterparty: "args.to", amount: "args.amount", currency: "args.currency" },
    wire: { kind: "transaction", counterparty: "args.to", amount: "args.amount", currency: "EUR", irreversible: true },
    ask_cloud: { kind: "cloud_model" },
    shell: { kind: "process", shell: "args.command" },
    drop_repo: { kind: "administrative", target: "args.name" },
    wipe: { kind: "administrative" },
  },
  mandates: [
    {
      mandate_id: "fleet",
      agents: ["*"],
      default: "escalate",
      clauses: [
        { id: "no-wiping", effect: "deny", match: { verb: ["wipe"] } },
        { id: "reads", effect: "permit", match: { kind: ["read", "cloud_model"] } },
        { id: "payments", effect: "escalate", match: { kind: ["transaction"] } },
      ],
    },
  ],
  reviewers: { dana: {}, lee: {} },
  routes: [{ id: "finance", tiers: [{ reviewers: ["dana", "lee"], wait: "4h" }] }],
  settings: { retention: "forever" },
};

const policy = compilePolicy(Config.parse(CONFIG));
const iso = (ms) => new Date(ms).toISOString();

export const call = (tool, args = {}) => ({ tool, arguments: args });
export const pay = (amount, to = "acme", currency = "EUR") => call("pay", { to, amount, currency });

let made = 0;

function event(name, ms, data, source = `service:${EVENTS[name].writer}`) {
  return { name, id: `event-${made++}`, source, time: iso(ms), data };
}

export function runEvent(name, agent, at, data) {
  return event(name, at, data, `agent:${agent}`);
}

function snapshot(at, escalation, number, route, reviewers) {
  const expires_at = iso(at + 3_600_000);
  const review = { id: "r1", need: "permission", route, quorum: 1, reviewers, may_not_approve: [], tiers_left: 0 };
  const reviews = [{ ...review, tiers: [{ reviewers, ends_at: expires_at }], expires_at }];
  return event("escalation-routed", at, { snapshot: number, escalation, reviews, expires_at });
}

const DISPOSITIONS = {
  approved: "approve",
  narrowed: "narrow",
  rejected: "reject",
  evidence_requested: "request_evidence",
  answered: "answer",
};

function reviewEvents(story, { agent, proposal, digest, verdict }) {
  const { at, ending, afterMs = 60_000, by = "dana", route = "finance", narrowedTo, confirms } = story;
  const escalation_id = escalationIdOf(agent, proposal.id);
  const about = { agent, proposal_id: proposal.id, escalation_id };
  const report = {
    ...{ triggers: [], author: "bus", situation: "", decision_required: "", action: null, operation: null },
    ...{ clause: null, irreversible: false, options: [], recommendation: null, safe_to_continue: [] },
    ...{ claims: [], facts: null, recent_actions: [] },
  };
  const escalation = {
    ...{ id: escalation_id, agent, digest, proposal, mandate: verdict.mandate, needs: needsOf(verdict.reasons) },
    ...{ report, url: "http://127.0.0.1/", evidence_rounds: 0, confirms, raised_at: iso(at) },
  };
  const events = [snapshot(at, escalation, 1, route, ["dana"])];
  if (by !== "dana") events.push(snapshot(at + Math.floor(afterMs / 2), escalation, 2, route, ["dana", by]));
  if (!ending) return events;
  const disposition = DISPOSITIONS[ending];
  const endedAt = at + afterMs;
  if (disposition) {
    const vote = { reviewer: by, disposition, digest, via: `reviewer:${by}`, reviews: ["r1"], at: iso(endedAt) };
    events.push(event("vote-recorded", endedAt, { ...about, ...vote, number: 1, reviews_met: [] }));
  }
  const amount = { ...verdict.operation?.amount, value: narrowedTo };
  const operation = narrowedTo === undefined ? undefined : { ...verdict.operation, amount };
  const decision = { by: disposition ? [by] : [], at: iso(endedAt) };
  return [...events, event("decision-recorded", endedAt, { ...about, status: ending, decision, operation })];
}

/** The events that the services write for one proposal, judged by the real rules under `CONFIG`. */
export function eventsOf(story) {
  const { agent = "bot", at, action, says, spot, outcome, claims, denial } = story;
  const proposal = { id: `proposal-${made++}`, action, ...says };
  const judged = judge(policy, { agent, proposal, findSource: () => undefined, now: new Date(at) });
  const verdict = denial
    ? { ...judged.verdict, outcome: "deny", reasons: [{ code: denial, message: "" }] }
    : judged.verdict;
  const evaluated = { agent, proposal, digest: digestOf({ agent, action }), verdict };
  const grant_id = grantIdOf(agent, proposal.id);
  const about = { agent, proposal_id: proposal.id };
  const events = [event("action-evaluated", at, { ...evaluated, claims })];
  if (verdict.outcome === "escalate") events.push(...reviewEvents(story, evaluated));
  if (spot) events.push(event("spot-check-requested", at, { id: grant_id, grant_id, ...evaluated }));
  if (spot === "right" || spot === "wrong") {
    events.push(event("spot-check-marked", at + 5000, { ...about, id: grant_id, reviewer: "lee", finding: spot }));
  }
  const reported = { ...about, grant_id, digest: evaluated.digest, by: `agent:${agent}` };
  if (outcome === "succeeded") events.push(event("outcome-reported", at, { ...reported, result: outcome }));
  if (outcome === "unknown" || outcome === "settled") {
    const question = { ...evaluated, proposal: { id: `escbus:confirm:${grant_id}` } };
    const confirms = { grant_id, proposal_id: proposal.id };
    events.push(event("outcome-reported", at, { ...reported, result: "unknown" }));
    events.push(...reviewEvents({ at, confirms, ending: outcome === "settled" && "answered" }, question));
  }
  if (outcome === "settled") {
    events.push(event("outcome-reported", at + 60_000, { ...reported, result: "succeeded", settles: true }));
  }
  return events;
}
