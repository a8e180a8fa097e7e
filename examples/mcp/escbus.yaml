tools:
  "list_*": { kind: read, target: args.path }
  "read_*": { kind: read, target: args.path }
  write_file: { kind: file, target: args.path }
  move_file: { kind: file, target: args.source }

mandates:
  - mandate_id: files
    agents: [example]
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - { id: no-moves, effect: deny, match: { verb: [move_file] } }

reviewers:
  me: {}

routes:
  - { id: everything, tiers: [{ reviewers: [me], wait: 1h }] }
