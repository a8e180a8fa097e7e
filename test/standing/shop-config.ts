import { call, tier } from "../authorization/firm-config.js";

export { call };
export const pay = (amount, to = "acme", currency = "EUR") => call("pay", { to, amount, currency });
export const edit = (id, text = "") => call("edit", { id, text });

const asks = (verb, standing, more = {}) => ({
  id: verb,
  effect: "escalate",
  match: { verb: [verb] },
  standing,
  ...more,
});
const anyCall = { max: "8h", same: [] };

export const SHOP = {
  tools: {
    pay: {
      kind: "transaction",
      counterparty: "args.to",
      amount: "args.amount",
      currency: "args.currency",
      narrowable: { amount: "lower" },
    },
    edit: { kind: "record", target: "args.id" },
    erase: { kind: "record", target: "args.id" },
    write: { kind: "file", target: "args.path" },
    ship: { kind: "record", irreversible: true },
    post: { kind: "message", irreversible: true },
    promote: { kind: "administrative" },
    ping: { kind: "message" },
    sh: { kind: "process", shell: "args.line" },
  },
  mandates: [
    {
      mandate_id: "shop",
      agents: ["*"],
      default: "escalate",
      requires_human: ["administrative"],
      clauses: [
        { id: "no-secrets", effect: "deny", match: { target_prefix: ["secret"] } },
        asks("pay", { max: "8h", count: 3, same: ["verb", "counterparty"] }),
        asks("edit", { max: "8h", same: ["verb"] }),
        asks("erase", undefined),
        {
          id: "running",
          effect: "escalate",
          match: { verb: ["sh"], does: ["run"] },
          standing: { max: "8h", same: ["command"] },
        },
        { id: "looking", effect: "permit", match: { verb: ["sh"], does: ["read"] }, limit: { count: 4, per: "1d" } },
        asks("write", { max: "8h", same: ["folder"] }),
        asks("ship", anyCall),
        asks("post", anyCall, { preauthorized: true, spot_check: 1 }),
        asks("promote", anyCall),
        asks("ping", anyCall, { limit: { count: 2, per: "1d" }, min_confidence: 0.5 }),
      ],
    },
  ],
  reviewers: { dana: { teams: ["finance"] }, lee: { teams: ["finance"] }, kim: { teams: ["finance"] } },
  notifiers: { pager: { reviewers: ["lee"] } },
  routes: [
    { id: "pair", match: { agents: ["pair-*"] }, quorum: 2, tiers: [tier("1h", "team:finance")] },
    { id: "vip", match: { verb: ["edit"], when: 'args.text == "vip"' }, tiers: [tier("1h", "team:finance")] },
    { id: "rest", tiers: [tier("1h", "team:finance")] },
  ],
};
