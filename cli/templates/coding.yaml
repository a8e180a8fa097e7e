# yaml-language-server: $schema=../../schemas/generated/config.schema.json
# A coding agent on your own machine. It reads and edits this project freely, and asks you about the rest.
# Code that you let it run, such as its own tests, can do anything that you can.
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
  - mandate_id: coding
    agents: ["claude-*", "codex-*", "gemini-*", "coding-*"]
    home: "/path/to/home"
    projects: &project ["/path/to/project", "/path/to/project/.claude/worktrees/*"]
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
      - id: secrets
        effect: escalate
        match:
          path: [.env, .env.*, "*.env", .envrc, .dev.vars, "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.tfstate",
            id_rsa, id_ecdsa, id_ed25519, credentials.json, .credentials.json, secrets.json, secrets.yaml, secrets.yml,
            .secrets, .npmrc, .pypirc, .netrc, .pgpass, .git-credentials, .git/config, .ssh, .gnupg, .aws, .azure,
            .kube, .docker/config.json, .cargo/credentials*, .codex/auth.json, ~/.gemini/*.json, ~/.config,
            ~/.*_history, ~/.claude.json, ~/Library/Keychains, /etc/shadow, /proc]
          except: [.env.example, .env.sample, .env.template]
      - { id: printing-secrets, effect: escalate, match: { marked: [secret] } }
      - id: files-that-run-by-themselves
        effect: escalate
        match:
          does: [write, delete, unknown]
          path: [.git, .husky, .githooks, .pre-commit-config.yaml, lefthook.yml, .github/workflows, .github/actions,
            .gitlab-ci.yml, .circleci, .buildkite, Jenkinsfile, azure-pipelines.yml, .vscode/tasks.json,
            .vscode/settings.json, .devcontainer, .mcp.json, .claude/hooks, .claude/agents, .claude/commands,
            .claude/skills, .codex, .gemini, .cargo/config*, .yarnrc*, .yarn/releases, .pnpmfile.cjs]
      - { id: destroying-work, effect: escalate, match: { marked: [destructive], path: *project } }
      - id: scratch-files
        effect: permit
        match: { does: [read, write], path: [/tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T],
          except: ["~"] }
      - { id: clearing-scratch, effect: permit, match: { does: [delete], path: [/tmp/*, /private/tmp/*], except: ["~"] } }
      - { id: destroying, effect: escalate, match: { marked: [destructive] } }
      - { id: changing-something-remote, effect: escalate, match: { does: [send] } }
      - id: infrastructure
        effect: escalate
        match:
          does: [unknown]
          command: [terraform, tofu, pulumi, helm, ansible-playbook, aws, gcloud, az, psql, mysql, mongosh, redis-cli]

      # These never ask. To add your tests: { id: tests, effect: permit, match: { does: [run], command: [npm test] } }
      - id: planning-and-talking
        effect: permit
        match:
          verb: [Agent, Task, TaskCreate, TaskGet, TaskList, TaskOutput, TaskStop, TaskUpdate, TodoRead, TodoWrite,
            Skill, AskUserQuestion, SendMessage, StructuredOutput, EnterPlanMode, ExitPlanMode, EnterWorktree,
            ToolSearch, BashOutput, KillBash, KillShell, WebSearch, update_plan, request_user_input, write_todos,
            ask_user, google_web_search, update_topic, activate_skill, enter_plan_mode, exit_plan_mode]
      - { id: looking, effect: permit, match: { does: [read], has_path: false } }
      - { id: the-project, effect: permit, match: { does: [read, write, delete], path: *project } }
      - { id: plans, effect: permit, match: { does: [read, write], path: [~/.claude/plans] } }
      - { id: tool-results, effect: permit, match: { does: [read], path: [~/.claude/projects/*/*/tool-results] } }

      # Shell profiles and the like run by themselves too, so they ask every time.
      - id: home-settings
        effect: escalate
        match: { does: [write, delete], path: [~/.*, ~/bin, ~/Library, /etc, /dev, /bin, /usr/bin, /usr/local/bin] }

      # These ask, and you can answer for later calls too: those with the same command, host, tool or folder.
      - id: tests-and-checks # each runs the project's own code or settings, so one answer covers them all
        effect: escalate
        match:
          does: [run]
          command: [npm test, pnpm test, yarn test, vitest, jest, tsc, eslint, prettier, biome, pytest, ruff, mypy,
            pyright, cargo build, cargo check, cargo clippy, cargo test, go build, go test, go vet, npm run test,
            npm run lint, npm run typecheck, python -m pytest, python3 -m pytest]
        standing: { max: 8h, same: [] }
      - { id: running, effect: escalate, match: { does: [run] }, standing: &command { max: 8h, same: [command] } }
      - { id: installing, effect: escalate, match: { does: [install] }, standing: { max: 1h, count: 20, same: [command] } }
      - { id: fetching, effect: escalate, match: { does: [fetch], host: ["*"] }, standing: { max: 8h, same: [host] } }
      - { id: mcp-reading, effect: escalate, match: { does: [fetch], verb: [mcp_*] }, standing: { max: 8h, same: [verb] } }
      - { id: fetching-by-command, effect: escalate, match: { does: [fetch] }, standing: *command }
      - id: unknown-programs
        effect: escalate
        match: { does: [unknown] }
        standing: { max: 1h, count: 20, same: [command] }
      - { id: reading-elsewhere, effect: escalate, match: { does: [read] }, standing: &folder { max: 8h, same: [folder] } }
      - { id: editing-elsewhere, effect: escalate, match: { does: [write, delete], has_path: true }, standing: *folder }

reviewers:
  me: {} # add email: or slack: to be told there

routes:
  - { id: ask-me, allow_self_approval: true, tiers: [{ reviewers: [me], wait: 1h }] }
