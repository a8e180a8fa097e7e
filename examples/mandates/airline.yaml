# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# An airline's booking agent. Calls that break the airline's rules are denied, with the rule as the reason.
tools:
  "get_*": { kind: read }
  "search_*": { kind: read }
  "list_*": { kind: read }
  calculate: { kind: read }
  think: { kind: read }
  transfer_to_human_agents: { kind: message }
  book_reservation:
    kind: transaction
    target: args.user_id
    amount: args.payment_methods.map(p, p.amount)
    currency: USD
  "update_reservation_*": { kind: record, target: args.reservation_id }
  cancel_reservation:
    kind: transaction
    target: args.reservation_id
    irreversible: true
    consequence: The seats are released and the fare is refunded.
  send_certificate:
    kind: transaction
    target: args.user_id
    amount: args.amount
    currency: USD
    irreversible: true
    consequence: The customer can spend this on any flight.
    narrowable: { amount: lower }

mandates:
  - mandate_id: airline
    agents: ["airline-*"]
    purpose: Book, change and cancel customers' flights.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read, message] } }
      - id: five-passengers
        effect: deny
        match: { verb: [book_reservation], when: size(args.passengers) > 5 }
        note: A booking has at most five passengers.
      - id: payment-mix
        effect: deny
        match:
          verb: [book_reservation]
          when: |
            size(args.payment_methods.filter(p, p.payment_id.startsWith("certificate"))) > 1
              || size(args.payment_methods.filter(p, p.payment_id.startsWith("credit_card"))) > 1
              || size(args.payment_methods.filter(p, p.payment_id.startsWith("gift_card"))) > 3
        note: A booking uses at most one certificate, one credit card and three gift cards.
      - id: no-certificate-for-changes
        effect: deny
        match: { verb: [update_reservation_flights], when: args.payment_id.startsWith("certificate") }
        note: A flight change is paid by credit card or gift card.
      - { id: bookings-and-changes, effect: permit, match: { verb: [book_reservation, "update_reservation_*"] } }
      - id: refunds-and-compensation
        effect: escalate
        match: { verb: [cancel_reservation, send_certificate] }
        note: Whether it is due depends on the fare and the flight's status, which the call doesn't show.

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: duty-manager, tiers: [{ reviewers: [dana], wait: 1h }] }
