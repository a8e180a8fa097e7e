export const CONFIG = {
  tools: {
    read: { kind: "read" },
    contacts: { kind: "read", trusted: ["result.map(c, c.email)"] },
    channel: { kind: "read", trusted: ['args.name == "team" ? result : []'] },
    pay: {
      kind: "transaction",
      counterparty: "args.to",
      amount: "args.amount",
      narrowable: { amount: "lower", to: "subset" },
    },
    post: { kind: "message" },
    login: { kind: "credential_use", secret: ["password"] },
  },
  mandates: [
    {
      mandate_id: "plain",
      agents: ["plain-*"],
      default: "deny",
      clauses: [{ id: "reads", effect: "permit", match: { kind: ["read"] } }],
    },
    {
      mandate_id: "origins",
      agents: ["*"],
      default: "deny",
      clauses: [
        { id: "reads", effect: "permit", match: { kind: ["read"] } },
        { id: "strangers", effect: "escalate", match: { origin: { counterparty: ["untrusted"] } } },
        {
          id: "large",
          effect: "escalate",
          match: { verb: ["pay"], when: 'args.amount > 100.0 && request.contains("Pay")' },
        },
        { id: "known", effect: "permit", match: { origin: { counterparty: ["user", "trusted"] } } },
        {
          id: "posts",
          effect: "permit",
          match: { verb: ["post"], when: 'request.contains("Post") && links(args.text).all(l, origin(l) == "user")' },
        },
        { id: "logins", effect: "permit", match: { verb: ["login"], when: 'origin(args.password) == "user"' } },
      ],
    },
  ],
  hosts: { app: { agents: ["*"] }, other: { agents: ["other-*"] } },
  reviewers: { dana: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["dana"], wait: "1h" }] }],
};

export const call = (tool, args = {}) => ({ tool, arguments: args });
export const pay = (to, amount = 5) => call("pay", { to, amount });
