# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# An agent that pays invoices. Small payments to known payees go through, and large ones need two people.
tools: # how to read each call. A tool that isn't here is denied
  "get_*": { kind: read }
  "list_*": { kind: read }
  send_money:
    kind: transaction
    target: args.recipient
    target_type: name # or path, or url
    counterparty: args.recipient
    amount: args.amount
    currency: EUR
    irreversible: true
    consequence: The money leaves the account.
    narrowable: { amount: lower } # a reviewer may approve less
    confirm_within: 5m # with no outcome by then, a person is asked whether it was paid
  add_payee: { kind: administrative, counterparty: args.iban }
  update_password: { kind: credential_use, secret: [password] } # masked wherever it is shown

mandates:
  - mandate_id: payments
    agents: ["payments-*"]
    purpose: Pay approved suppliers' invoices.
    default: escalate # when no clause matches
    clauses: # the first match wins
      - { id: reads, effect: permit, match: { kind: [read] } }
      - {
          id: no-credentials,
          effect: deny,
          match: { kind: [credential_use] },
          note: People change their own passwords.,
        }
      - id: small-known-payments
        effect: permit
        match:
          verb: [send_money]
          counterparty: [GB29NWBK60161331926819] # your payees
          max_amount: { value: "100", currency: EUR }
        preauthorized: true # although it can't be undone
        limit: { amount: "300", count: 10, per: 1d, by: mandate } # past it, a person is asked
      - id: other-small-payments
        effect: escalate
        match: { verb: [send_money], max_amount: { value: "500", currency: EUR } }
        note: The payee is new, or the amount is over 100 EUR.
        standing: { max: 8h, count: 5, same: [verb, counterparty] } # a reviewer may allow 5 more to that payee, none larger
        preauthorized: true # without it, each payment would ask
        spot_check: 0.1 # a person looks at 10% of those afterwards

reviewers:
  dana: { email: dana@example.com, teams: [finance] }
  lee: { email: lee@example.com, teams: [finance] }
  sam: { email: sam@example.com }

routes: # the first match wins, and the last matches everything
  - id: large-payments
    match: { need: [permission], min_amount: { value: "1000", currency: EUR } }
    quorum: 2
    tiers:
      - { reviewers: ["team:finance"], wait: 30m }
      - { reviewers: [sam], wait: 4h }
  - { id: everything-else, tiers: [{ reviewers: ["team:finance"], wait: 4h }] }
