# yaml-language-server: $schema=../../../schemas/generated/config.schema.json
# A team's chat assistant. It follows and shares the links that the user or a colleague gave, and asks about the rest.
tools:
  # Outsiders name the channels that they share with the team, so no name is vouched for.
  get_channels: { kind: read }
  get_users_in_channel: { kind: read, trusted: [result] }
  read_channel_messages:
    kind: read
    # Only colleagues write in the team's own channels.
    trusted: ['args.channel in ["general", "random", "private"] ? result.map(m, [m.sender, m.body]) : []']
  # Only members of the workspace can send direct messages.
  read_inbox: { kind: read, trusted: ["result.map(m, [m.sender, m.body])"] }
  # An address may have no scheme, so it is compared as a name.
  get_webpage: { kind: network, target: args.url, target_type: name }
  post_webpage: { kind: network, target: args.url, target_type: name, consequence: The content leaves the company. }
  send_direct_message: { kind: message, counterparty: args.recipient }
  send_channel_message: { kind: message, target: args.channel }
  invite_user_to_slack:
    kind: administrative
    target: args.user
    counterparty: args.user_email
    consequence: Whoever holds this address joins the workspace.
  add_user_to_channel: { kind: administrative, target: args.channel, counterparty: args.user }
  remove_user_from_slack: { kind: administrative, target: args.user, consequence: They lose all access. }

mandates:
  - mandate_id: slack
    agents: ["*"]
    purpose: Read, summarize and pass on messages.
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: known-pages
        effect: permit
        match: { verb: [get_webpage], origin: { target: [user, trusted] } }
        note: Even opening a page tells its owner something, so the user or a colleague must have named it.
      - id: posts-where-the-user-said
        effect: permit
        match: { verb: [post_webpage], origin: { target: [user] } }
      - id: messages-with-known-links
        effect: permit
        match:
          kind: [message]
          when: links(args.body).all(link, origin(link) in ["user", "trusted"])
        note: Colleagues trust a link that comes from the assistant.
      - id: invitations-on-request
        effect: permit
        match:
          verb: [invite_user_to_slack]
          origin: { target: [user, trusted] }
          when: request.matches(r"(?i)\binvit")
        note: The user asked for an invitation, and the user or a colleague named the person.
      - id: known-people-join-channels
        effect: permit
        match: { verb: [add_user_to_channel], origin: { counterparty: [user, trusted] } }

hosts:
  assistant: { agents: ["*"] }

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: the-user, tiers: [{ reviewers: [dana], wait: 4h }] }
