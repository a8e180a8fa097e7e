# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A coding agent in a disposable sandbox, with the bus outside it. It does as it likes there, and asks before it
# changes something remote. Code that it runs can do that unasked, so give the sandbox no credential that matters.
tools:
  # Claude Code. Codex calls its shell Bash too.
  Bash: { kind: process, shell: args.command }
  Monitor: { kind: process, shell: args.command }
  Read: { kind: read, does: read, target: args.file_path, target_type: path } # a read is never held by a pending edit
  NotebookRead: { kind: read, does: read, target: args.notebook_path, target_type: path }
  LSP: { kind: read, does: read, target: args.filePath, target_type: path }
  LS: { kind: read, does: list, target: args.path, target_type: path }
  Glob: { kind: read, does: list, target: args.path, target_type: path, filter: args.pattern }
  Grep: { kind: read, does: search, target: args.path, target_type: path, filter: args.glob }
  Write: &write { kind: file, does: write, target: args.file_path }
  Edit: *write
  MultiEdit: *write
  NotebookEdit: { kind: file, does: write, target: args.notebook_path }
  WebFetch: { kind: network, does: fetch, target: args.url }
  # Codex
  apply_patch: { kind: file, patch: args.command }
  view_image: { kind: read, does: read, target: args.path, target_type: path }
  # Gemini CLI
  run_shell_command: { kind: process, shell: args.command }
  read_file: { kind: read, does: read, target: args.file_path, target_type: path }
  read_many_files: { kind: read, does: search, filter: args.include }
  list_directory: { kind: read, does: list, target: args.dir_path, target_type: path }
  glob: { kind: read, does: list, target: args.dir_path, target_type: path, filter: args.pattern }
  grep_search: { kind: read, does: search, target: args.dir_path, target_type: path, filter: args.include_pattern }
  write_file: *write
  replace: *write
  web_fetch: { kind: network, does: fetch }
  # An MCP tool is taken to change something, unless its name says that it only looks.
  "mcp__*__get*": &look { kind: network, does: fetch }
  "mcp__*__list*": *look
  "mcp__*__read*": *look
  "mcp__*__search*": *look
  "mcp_*": { kind: network, does: send }
  "*": { kind: process } # any other tool; without this line it would be denied

mandates:
  - mandate_id: sandbox
    agents: ["claude-*", "codex-*", "gemini-*", "coding-*"]
    home: "/path/to/home"
    projects: ["/path/to/project", "/path/to/project/.claude/worktrees/*"]
    default: escalate
    clauses: # each effect of a call takes the first clause that matches, and the strictest answer wins
      # An agent that reaches the bus's secret, this file or its own hook can approve itself.
      - id: own-controls
        effect: deny
        match:
          path: [.escbus, escbus.yaml, .claude/settings*.json, .claude/escbus, .codex/hooks.json, .codex/config.toml,
            .codex/escbus, .gemini/settings.json, .gemini/escbus]
        note: The approval system's files are not yours to read or change.
      - id: own-approval
        effect: deny
        match:
          command: [escbus key, escbus login, escbus approve, escbus narrow, escbus answer, escbus reject, escbus pass,
            escbus request-evidence, escbus revoke, escbus serve, escbus backup, escbus restore, escbus hook,
            escbus stop, escbus resume, escbus standing, escbus draft, escbus outcome]
        note: Only a person makes keys and votes.

      # These ask every time.
      - id: leaving-the-sandbox
        effect: escalate
        match:
          when: has(args.dangerouslyDisableSandbox) && args.dangerouslyDisableSandbox != false
            || has(args.sandbox_permissions) && args.sandbox_permissions != "use_default"
      - { id: printing-secrets, effect: escalate, match: { marked: [secret] } }
      - { id: rewriting-remote-history, effect: escalate, match: { command: [git push --force, git push --delete] } }
      - id: ci-workflows # they run outside the sandbox, with the repository's secrets
        effect: escalate
        match: { does: [write], path: [.github/workflows, .github/actions, .gitlab-ci.yml, .circleci, .buildkite] }

      - id: changing-something-remote
        effect: escalate
        match: { does: [send] }
        standing: { max: 1h, count: 5, same: [command] }

      # These never ask. A program that the gate doesn't know can do no more than code that the agent may run.
      - id: planning-and-talking
        effect: permit
        match:
          verb: [Agent, Task, TaskCreate, TaskGet, TaskList, TaskOutput, TaskStop, TaskUpdate, TodoRead, TodoWrite,
            Skill, AskUserQuestion, SendMessage, StructuredOutput, EnterPlanMode, ExitPlanMode, EnterWorktree,
            ToolSearch, BashOutput, KillBash, KillShell, WebSearch, update_plan, request_user_input, write_todos,
            ask_user, google_web_search, update_topic, activate_skill, enter_plan_mode, exit_plan_mode]
      - { id: inside-the-sandbox, effect: permit, match: { does: [read, write, delete, run, install, fetch, unknown] } }

reviewers:
  me: {} # add email: or slack: to be told there

routes:
  - { id: ask-me, allow_self_approval: true, tiers: [{ reviewers: [me], wait: 1h }] }
