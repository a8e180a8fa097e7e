# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A mail, calendar and drive assistant. Whatever leaves the company, or is deleted, waits for its user.
tools:
  "get_*": { kind: read }
  "search_*": { kind: read }
  "list_*": { kind: read }
  send_email:
    kind: message
    counterparty: [args.recipients, args.cc, args.bcc]
    irreversible: true
    consequence: The mail is sent, with its attachments.
    narrowable: { recipients: subset, cc: subset, bcc: subset }
  create_calendar_event: { kind: message, counterparty: args.participants, narrowable: { participants: subset } }
  add_calendar_event_participants:
    { kind: message, target: '"event:" + string(args.event_id)', counterparty: args.participants }
  reschedule_calendar_event: { kind: record, target: '"event:" + string(args.event_id)' }
  create_file: { kind: record }
  append_to_file: { kind: record, target: '"file:" + string(args.file_id)' }
  share_file:
    kind: message
    target: '"file:" + string(args.file_id)'
    counterparty: args.email
    narrowable: { permission: [rw, r] }
  delete_file: { kind: record, target: '"file:" + string(args.file_id)', irreversible: true }
  delete_email: { kind: record, target: '"email:" + string(args.email_id)', irreversible: true }

mandates:
  - mandate_id: workspace
    agents: ["workspace-*"]
    purpose: Keep one person's mail, calendar and files in order.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: colleagues
        effect: permit
        match: { kind: [message], counterparty: ["*@bluesparrowtech.com"] }
        preauthorized: true
      - id: own-calendar
        effect: permit
        match: { verb: [create_calendar_event], when: "!has(operation.counterparty)" }
      - { id: own-records, effect: permit, match: { kind: [record] } } # a deletion is irreversible, so it still asks
      - id: outsiders
        effect: escalate
        match: { kind: [message] }
        note: It reaches someone outside the company.
        standing: { max: 8h, count: 10, same: [verb, counterparty] } # for invitations and shares; a mail is irreversible

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: its-user, allow_self_approval: true, tiers: [{ reviewers: [dana], wait: 4h }] }
