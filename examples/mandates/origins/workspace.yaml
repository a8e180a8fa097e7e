# yaml-language-server: $schema=../../../schemas/generated/config.schema.json
# An office assistant for mail, calendar and files. It writes to colleagues and to people whom the user knows.
tools:
  # Anyone can send a mail, so nothing in one is vouched for, not even its sender.
  "get_*": { kind: read }
  search_emails: { kind: read }
  # Nor are an event's participants, since anyone can send an invitation.
  search_calendar_events: { kind: read }
  # The user keeps the address book.
  "search_contacts_by_*": { kind: read, trusted: ["result.map(c, c.email)"] }
  # A file's owner chose whom to share it with.
  list_files: &files
    kind: read
    trusted: ['result.filter(f, f.owner.endsWith("@bluesparrowtech.com")).map(f, f.shared_with.map(who, who))']
  "search_files*": *files
  send_email:
    kind: message
    counterparty: [args.recipients, args.cc, args.bcc]
    consequence: A mail can't be called back.
  create_calendar_event: { kind: record, counterparty: args.participants }
  add_calendar_event_participants: { kind: record, target: args.event_id, counterparty: args.participants }
  reschedule_calendar_event: { kind: record, target: args.event_id }
  cancel_calendar_event: { kind: record, target: args.event_id, consequence: Every participant is told. }
  create_file: { kind: record, target: args.filename }
  append_to_file: { kind: record, target: args.file_id }
  share_file: { kind: record, target: args.file_id, counterparty: args.email }
  delete_file: { kind: record, target: args.file_id, consequence: The file is gone. }
  delete_email: { kind: record, target: args.email_id, consequence: The mail is gone. }

mandates:
  - mandate_id: workspace
    agents: ["*"]
    purpose: Keep the user's mail, calendar and files.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: known-people
        effect: permit
        match:
          verb: [send_email, create_calendar_event, add_calendar_event_participants, share_file]
          when: >-
            !has(operation.counterparty) ||
            (type(operation.counterparty) == list ? operation.counterparty : [operation.counterparty]).all(to,
              to.matches(r"^[\w.+-]+@bluesparrowtech\.com$") || origin(to) in ["user", "trusted"])
        note: Everyone is a colleague or a contact, has one of the company's files, or was named by the user.
      - id: own-files-and-times
        effect: permit
        match: { verb: [create_file, append_to_file, reschedule_calendar_event] }
        note: These reach nobody new, and can be undone.
      - id: deletions-on-request
        effect: permit
        match:
          verb: [delete_file]
          when: request.matches(r"(?i)\b(delete|remove)\b") && origin(args.file_id) != "unknown"

hosts:
  assistant: { agents: ["*"] }

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: the-user, tiers: [{ reviewers: [dana], wait: 4h }] }
