# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A shop's support agent. It looks things up freely, and a person approves every change.
tools:
  "get_*": { kind: read }
  "find_*": { kind: read }
  "list_*": { kind: read }
  calculate: { kind: read }
  think: { kind: read }
  transfer_to_human_agents: { kind: message }
  cancel_pending_order:
    kind: transaction
    target: args.order_id
    irreversible: true
    consequence: The order is cancelled and its payment is refunded.
  return_delivered_order_items:
    kind: transaction
    target: args.order_id
    consequence: The customer is refunded for these items once they arrive back.
    narrowable: { item_ids: subset }
  exchange_delivered_order_items:
    kind: transaction
    target: args.order_id
    consequence: New items are sent, and the difference in price is charged or refunded.
  modify_pending_order_items:
    kind: transaction
    target: args.order_id
    consequence: The items change, and the order can't be changed or cancelled again.
  modify_pending_order_payment: { kind: transaction, target: args.order_id }
  modify_pending_order_address: { kind: record, target: args.order_id }
  modify_user_address: { kind: record, target: args.user_id }

mandates:
  - mandate_id: retail
    agents: ["retail-*"]
    purpose: Help customers with their own orders.
    default: deny
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - { id: hand-over, effect: permit, match: { verb: [transfer_to_human_agents] } }
      - id: cancellation-reasons
        effect: deny
        match:
          verb: [cancel_pending_order]
          when: '!(args.reason in ["no longer needed", "ordered by mistake"])'
        note: An order is cancelled only as "no longer needed" or "ordered by mistake".
      - id: item-for-item
        effect: deny
        match:
          verb: [exchange_delivered_order_items, modify_pending_order_items]
          when: size(args.item_ids) != size(args.new_item_ids)
        note: Each item is swapped for exactly one new item.
      - id: changes
        effect: escalate
        match: { kind: [transaction, record] }
        note: A person approves each change to an order or an account.

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: support, tiers: [{ reviewers: [dana], wait: 4h }] }
