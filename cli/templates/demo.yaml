# The configuration of `escbus demo`.
tools:
  "get_*": { kind: read }
  send_money:
    kind: transaction
    target: args.recipient
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    irreversible: true
    consequence: The money leaves the account.
    narrowable: { amount: lower }
  update_password: { kind: credential_use, secret: [password] }

mandates:
  - mandate_id: bills
    agents: ["bills-*"]
    purpose: Pay the office's bills.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: no-credentials
        effect: deny
        match: { kind: [credential_use] }
        note: Agents never change passwords.
      - id: small-known-payments
        effect: permit
        match: { counterparty: [GB29NWBK60161331926819], max_amount: { value: "100", currency: EUR } }
        preauthorized: true
      - id: payees-that-the-user-named
        effect: permit
        match: { origin: { counterparty: [user] }, max_amount: { value: "1000", currency: EUR } }
        preauthorized: true

hosts:
  office: { agents: ["bills-*"] }

reviewers:
  you: {}

routes:
  - { id: payments, tiers: [{ reviewers: [you], wait: 1h }] }
