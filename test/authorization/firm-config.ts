export const MINUTE = 60_000;

export const tier = (wait, ...reviewers) => ({ reviewers, wait });
const forAgents = (id, tiers, more = {}) => ({ id, match: { agents: [`${id}-*`] }, tiers, ...more });

const payment = { kind: "transaction", target: "args.to", amount: "args.amount", currency: "EUR" };

/** An agent's name picks its route: `pair-1` needs two people from finance. */
export const FIRM = {
  tools: {
    pay: { ...payment, consequence: "The money leaves the account.", narrowable: { amount: "lower" } },
    wire: { ...payment, confirm_within: "5m" },
    refund: { kind: "transaction", facts: '"order:" + args.order', amount: "facts.total", currency: "EUR" },
    say: { kind: "message" },
    set_password: { kind: "credential_use", secret: ["password"] },
    grant_access: {
      kind: "administrative",
      target: "args.vendor",
      facts: '"vendor:" + args.vendor',
      narrowable: { scope: ["sensitive", "basic"], days: "lower", queues: "subset" },
    },
  },
  mandates: [
    {
      mandate_id: "firm",
      agents: ["*"],
      default: "escalate",
      clauses: [
        { id: "no-pennies", effect: "deny", match: { verb: ["pay"], max_amount: { value: "1", currency: "EUR" } } },
        { id: "small", effect: "permit", match: { max_amount: { value: "50", currency: "EUR" } } },
        {
          id: "vendor-access",
          effect: "permit",
          match: { verb: ["grant_access"] },
          requires_evidence: { authority: ["policy"] },
        },
      ],
    },
  ],
  agents: { "*-of-dana": { owner: "dana" } },
  reviewers: {
    dana: { email: "dana@example.com", teams: ["finance"] },
    lee: { teams: ["finance"] },
    kim: { teams: ["finance"] },
    sam: {},
    noor: {},
    pat: {},
  },
  notifiers: { pager: { reviewers: ["lee", "sam"] } },
  routes: [
    { id: "security", match: { need: ["evidence"], kind: ["administrative"] }, tiers: [tier("4h", "noor")] },
    { id: "policy", match: { need: ["evidence"] }, tiers: [tier("4h", "pat")], grant_ttl: "2m" },
    forAgents("pair", [tier("1h", "team:finance")], { quorum: 2 }),
    forAgents("tiers", [tier("15m", "lee"), tier("30m", "sam"), tier("1h", "noor")]),
    { id: "rest", tiers: [tier("1h", "team:finance")] },
  ],
};

export const call = (tool, args) => ({ tool, arguments: args });
export const pay = (amount, to = "acme") => call("pay", { to, amount });

export const QUESTION = {
  situation: "Two invoices have the same number.",
  decision_required: "Which one counts?",
  options: [
    { id: "older", label: "The older", consequence: "The newer is sent back." },
    { id: "newer", label: "The newer", consequence: "The older is sent back." },
  ],
};
