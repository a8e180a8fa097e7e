import { compilePolicy } from "../../policy/compile.js";
import { evaluate } from "../../policy/evaluate.js";
import { Config } from "../../schemas/config.js";

export const NOW = new Date("2026-06-01T10:00:00Z");

export const TOOLS = {
  "get_*": { kind: "read" },
  pay: { kind: "transaction", target: "args.to", counterparty: "args.to", amount: "args.amount", currency: "EUR" },
  wire: { kind: "transaction", amount: "args.amount", currency: "args.currency", irreversible: true },
  mail: { kind: "message", counterparty: ["args.to", "args.cc"] },
  login: { kind: "credential_use", secret: ["password"] },
  refund: { kind: "transaction", facts: '"order:" + args.order', amount: "facts.total", currency: "USD" },
  write: { kind: "file", target: "args.path" },
  fetch: { kind: "network", target: "args.url" },
  Bash: { kind: "process", shell: "args.command" },
};

export const route = (id, match, more = {}) => ({ id, match, tiers: [{ reviewers: ["dana"], wait: "1h" }], ...more });

function configWith(clauses, { mandate = {}, ...rest } = {}) {
  return {
    tools: TOOLS,
    mandates: [{ mandate_id: "m", agents: ["a-*"], default: "escalate", clauses, ...mandate }],
    reviewers: { dana: {} },
    routes: [route("rest")],
    ...rest,
  };
}

export const policyWith = (clauses, more) => compilePolicy(Config.parse(configWith(clauses, more)));

const clause =
  (effect) =>
  (match, more = {}) => ({ id: effect, effect, match, ...more });
export const [permit, deny, escalate] = [clause("permit"), clause("deny"), clause("escalate")];

export const call = (tool, args = {}, more = {}) => ({ tool, arguments: args, ...more });

export const verdictOn = (policy, action, more = {}) =>
  evaluate(policy, { agent: "a-1", action, now: NOW, ...more }).verdict;

/** The outcome and the reason codes, as one line that a table of cases can compare. */
export const brief = ({ outcome, reasons }) => [outcome, ...reasons.map(({ code }) => code)].join(" ");
