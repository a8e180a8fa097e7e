# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A customer support agent. It looks things up, replies and makes small refunds; a lead decides the rest.
tools: # how to read each call. A tool that isn't here is denied
  "get_*": { kind: read }
  "search_*": { kind: read }
  reply_to_customer: { kind: message, target: args.ticket_id, target_type: name }
  update_address: { kind: record, target: args.customer_id, target_type: name }
  refund_order:
    kind: transaction
    target: args.order_id
    target_type: name # or path, or url
    amount: args.amount
    currency: USD
    irreversible: true
    consequence: The money goes back to the customer.
    narrowable: { amount: lower } # a reviewer may approve less
  delete_account: { kind: administrative, target: args.customer_id, target_type: name }

mandates:
  - mandate_id: support
    agents: ["support-*"]
    purpose: Resolve customers' tickets.
    default: escalate # when no clause matches
    shared_history: true # what one agent was refused, another can't retry unseen
    clauses: # the first match wins
      - { id: look-up-and-reply, effect: permit, match: { kind: [read, message] } }
      - id: no-account-deletion
        effect: deny
        match: { kind: [administrative] }
        note: Customers delete their own accounts, in their settings.
      - id: small-refunds
        effect: permit
        match: { verb: [refund_order], max_amount: { value: "50", currency: USD } }
        preauthorized: true # although it can't be undone
        spot_check: 0.02 # a person looks at 2% afterwards
        limit: # past either, a person is asked
          - { count: 1, per: 30d, by: target } # one refund an order
          - { amount: "2000", per: 1d, by: mandate } # all agents together
      - id: record-changes
        effect: escalate
        match: { kind: [record] }
        note: A lead approves a change to a customer's record.
        standing: { max: 15m, count: 3, same: [verb, target] } # and may allow corrections to that customer's

reviewers:
  dana: { email: dana@example.com, teams: [leads] }
  lee: { email: lee@example.com, teams: [leads] }
  sam: { email: sam@example.com }

routes:
  - id: support-leads
    tiers: # sam is asked too if no lead has decided in 15 minutes
      - { reviewers: ["team:leads"], wait: 15m }
      - { reviewers: [sam], wait: 4h }
