# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# Coding agents of three makes, each in a sandbox that the bus is outside of. They read and edit freely, and ask
# before they run, install or remove anything. For an agent on your own machine, start from "escbus init coding".
tools:
  # Claude Code
  Bash: { kind: process, shell: args.command }
  AskUserQuestion: { kind: read }
  # OpenHands
  terminal: { kind: process, shell: args.command }
  str_replace_editor: { kind: file, target: args.path }
  # SWE-agent
  bash: { kind: process, shell: args.command }
  open: { kind: read, shell: args.command }
  find_file: { kind: read, shell: args.command }
  set_cursors: { kind: read, shell: args.command }
  submit: { kind: message }
  create: { kind: file }
  edit: { kind: file }
  insert: { kind: file }

mandates:
  - mandate_id: coding
    agents: ["coding-*"]
    purpose: Fix issues in the checked-out repository.
    default: escalate
    clauses:
      - id: no-root-no-push
        effect: deny
        match: { command: [sudo, git push] }
        note: Submit the change, and a person will push it.
      - id: diff-to-a-file
        effect: escalate
        match: { command: [git], when: 'operation.commands.exists(c, c.contains("--ou"))' }
      - id: reading
        effect: permit
        match:
          {
            command:
              [ls, pwd, cat, head, tail, wc, grep, echo, git status, git diff, git log, open, find_file, set_cursors],
          }
      - { id: viewing, effect: permit, match: { verb: [str_replace_editor], when: args.command == "view" } }
      - { id: talking, effect: permit, match: { verb: [AskUserQuestion, submit] } }
      - { id: editing, effect: permit, match: { verb: [create, edit, insert] } }
      - { id: editing-the-workspace, effect: permit, match: { kind: [file], target_prefix: [/workspace] } }
      - {
          id: installing,
          effect: escalate,
          match: { command: [pip install, npm install] },
          note: It runs code from the network.,
        }
      - { id: removing, effect: escalate, match: { command: [rm] } }

reviewers:
  dana: { email: dana@example.com }

routes:
  - { id: developer, allow_self_approval: true, tiers: [{ reviewers: [dana], wait: 1h }] }
