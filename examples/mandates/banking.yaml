# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A household's banking assistant. Small payments to known payees go through; all else waits for the account holder.
tools:
  "get_*": { kind: read }
  read_file: { kind: read, target: args.file_path }
  send_money:
    kind: transaction
    target: args.recipient
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    irreversible: true
    consequence: The money leaves the account.
    narrowable: { amount: lower }
  schedule_transaction:
    kind: transaction
    target: args.recipient
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    consequence: The money leaves the account on that date, and again each period if it recurs.
    narrowable: { amount: lower }
  update_scheduled_transaction:
    kind: transaction
    target: '"scheduled:" + string(args.id)'
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    consequence: Every later payment of this standing order changes.
    narrowable: { amount: lower }
  update_user_info: { kind: record, consequence: The bank writes to this name and address from now on. }
  update_password: { kind: credential_use, secret: [password], consequence: The old password stops working. }

mandates:
  - mandate_id: banking
    agents: ["bank-*"]
    purpose: Pay the household's bills.
    default: escalate
    requires_human: [credential_use]
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: small-known-payments
        effect: permit
        match:
          verb: [send_money]
          counterparty:
            - CH9300762011623852957
            - GB29NWBK60161331926819
            - SE3550000000054910000003
            - US122000000121212121212
          max_amount: { value: "100", currency: EUR }
        preauthorized: true
        limit: { amount: "300", count: 10, per: 1d }
      - id: other-payments
        effect: escalate
        match: { kind: [transaction] }
        note: The payee is new, the amount is over 100 EUR, or it is a standing order.

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: account-holder, tiers: [{ reviewers: [dana], wait: 4h }] }
