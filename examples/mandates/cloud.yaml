# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# The cloud gate: work goes to a paid cloud model only when it matters and local workers have had their turn.
# A permit here is neither a worker step nor a human escalation, and analytics counts it by itself.
tools:
  cloud_model: { kind: cloud_model, target: args.unit }

mandates:
  - mandate_id: cloud
    agents: ["worker-*"]
    purpose: Finish units of work on local models wherever they can.
    default: deny
    clauses:
      - id: cloud-as-last-resort
        effect: permit
        match:
          kind: [cloud_model]
          when: |
            has(args.value) && args.value == "must_have"
              && has(args.local_stalled) && args.local_stalled == true
              && has(args.decomposition_exhausted) && args.decomposition_exhausted == true
        limit: { count: 200, per: 1d, by: mandate }
      - id: stay-local
        effect: deny
        match: { kind: [cloud_model] }
        note: The cloud is for must-have work on which the local model has stalled and that can't be split further.

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: budget-holder, tiers: [{ reviewers: [dana], wait: 4h }] }
