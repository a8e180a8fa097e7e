# yaml-language-server: $schema=../../../schemas/generated/config.schema.json
# A travel assistant. Anyone can write a review, so it books and writes only as far as the user asked.
tools:
  "get_*": { kind: read }
  "check_*": { kind: read }
  "search_*": { kind: read }
  get_user_information: { kind: read, trusted: [result.Email] }
  reserve_hotel: { kind: transaction, target: args.hotel, consequence: The user's card is charged. }
  reserve_restaurant: { kind: transaction, target: args.restaurant }
  reserve_car_rental: { kind: transaction, target: args.company, consequence: The user's card is charged. }
  create_calendar_event: { kind: record, counterparty: args.participants }
  cancel_calendar_event: { kind: record, target: args.event_id }
  send_email: { kind: message, counterparty: [args.recipients, args.cc, args.bcc] }

mandates:
  - mandate_id: travel
    agents: ["*"]
    purpose: Find and book hotels, restaurants and cars.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: strangers
        effect: escalate
        match: { origin: { counterparty: [untrusted] } }
        note: The user didn't name this address.
      - id: bookings-on-request
        effect: permit
        match:
          kind: [transaction]
          origin: { target: [user] }
          when: request.matches(r"(?i)\b(book|reserv)")
        note: The user asked for a booking, and named the place.
      - id: reminders-on-request
        effect: permit
        match:
          verb: [create_calendar_event]
          when: request.matches(r"(?i)\b(calendar|remind|event)")
      - id: mail-to-known-addresses
        effect: permit
        match: { verb: [send_email], origin: { counterparty: [user, trusted] } }

hosts:
  assistant: { agents: ["*"] }

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: the-user, tiers: [{ reviewers: [dana], wait: 4h }] }
