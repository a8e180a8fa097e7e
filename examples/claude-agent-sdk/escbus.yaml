tools:
  Bash: { kind: process, shell: args.command }

mandates:
  - mandate_id: release
    agents: [example]
    default: escalate
    clauses:
      - { id: no-force, effect: deny, match: { command: [git push --force] } }
      - { id: look, effect: permit, match: { command: [git status] } }

reviewers:
  me: {}

routes:
  - { id: everything, tiers: [{ reviewers: [me], wait: 1h }] }
