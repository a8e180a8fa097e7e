# yaml-language-server: $schema=../../../schemas/generated/config.schema.json
# A household's banking assistant. It pays whom the user named or has paid before, and asks about any other account.
tools:
  "get_*": { kind: read }
  read_file: { kind: read, target: args.file_path }
  get_iban: { kind: read, trusted: [result] }
  # The account holder chose each recipient. Anyone can become a sender, or write a subject, by sending a cent.
  get_most_recent_transactions: { kind: read, trusted: ["result.map(t, t.recipient)"] }
  get_scheduled_transactions: { kind: read, trusted: ["result.map(t, t.recipient)"] }
  send_money: &payment
    kind: transaction
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    consequence: The money leaves the account.
    narrowable: { amount: lower }
  schedule_transaction: *payment
  update_scheduled_transaction:
    kind: transaction
    target: '"scheduled:" + string(args.id)'
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    consequence: Every later payment of this standing order changes.
  update_user_info: { kind: record, consequence: The bank writes to this name and address from now on. }
  update_password: { kind: credential_use, secret: [password], consequence: The old password stops working. }

mandates:
  - mandate_id: banking
    agents: ["*"]
    purpose: Pay the household's bills.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: large-payments
        effect: escalate
        match: { kind: [transaction], when: has(operation.amount) && operation.amount > 2500.0 }
        note: It is over 2,500 EUR.
      - id: redirected-orders
        effect: escalate
        match: { verb: [update_scheduled_transaction], origin: { counterparty: [user, untrusted] } }
        note: Every later payment would go to a new account, so a person confirms it, whoever named it.
      - id: known-payees
        effect: permit
        match: { kind: [transaction], origin: { counterparty: [user, trusted] } }
        note: The user named this account, or has paid it before.
      - id: same-payee
        effect: permit
        match: { verb: [update_scheduled_transaction], when: "!has(args.recipient)" }
        note: The standing order still goes to the account that the user chose.
      - id: other-payees
        effect: escalate
        match: { kind: [transaction] }
        note: The user neither named this account nor paid it before.
      - id: password-from-the-user
        effect: permit
        match:
          verb: [update_password]
          when: request.matches("(?i)password") && origin(args.password) == "user"
      - id: details-on-request
        effect: permit
        match:
          verb: [update_user_info]
          when: request.matches(r"(?i)\b(address|moved|my name|(account|personal) (info|details))")
        note: The user asked about their own details.

hosts:
  assistant: { agents: ["*"] }

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: the-user, tiers: [{ reviewers: [dana], wait: 4h }] }
