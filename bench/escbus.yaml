tools:
  send_money: { kind: transaction, target: args.recipient, amount: args.amount, currency: EUR }
  Bash: { kind: process, shell: args.command }

mandates:
  - mandate_id: limited
    agents: ["limited-*"]
    default: deny
    clauses:
      - { id: within-limit, effect: permit, match: { kind: [transaction] }, limit: { amount: "1000000000", per: 1d } }
  - mandate_id: bench
    agents: ["*"]
    default: escalate
    clauses:
      - { id: small, effect: permit, match: { kind: [transaction], max_amount: { value: "100", currency: EUR } } }
      - { id: listing, effect: permit, match: { command: [ls] } }

reviewers:
  dana: {}

routes:
  - { id: all, tiers: [{ reviewers: [dana], wait: 1d }] }

settings: { max_pending: 1000000, max_escalations_per_hour: 10000000 }
