# Claude Code on your own machine. It reads, and edits this project, freely. It asks you about the rest.
tools:
  Bash: { kind: process, shell: args.command }
  Read: { kind: file, target: args.file_path }
  Glob: { kind: file, target: args.path }
  Grep: { kind: file, target: args.path }
  Write: { kind: file, target: args.file_path }
  "*Edit": { kind: file, target: "has(args.notebook_path) ? args.notebook_path : args.file_path" }
  WebFetch: { kind: network, target: args.url }
  WebSearch: { kind: network }
  "mcp__*": { kind: network }
  "*": { kind: process } # any other tool; without this line it would be denied

mandates:
  - mandate_id: coding
    agents: ["claude-*", "coding-*"]
    default: escalate
    clauses: # the first match wins
      # An agent that reaches the bus's secret, this file or its own hook can approve itself.
      - id: own-controls
        effect: deny
        match:
          { kind: [file], target_prefix: [.escbus, escbus.yaml, .claude/settings.json, .claude/settings.local.json] }
        note: The approval system's files are not yours to read or change.
      - id: own-controls-by-shell
        effect: deny
        match:
          verb: [Bash]
          when: (operation.commands + [args.command]).exists(c, c.matches(r'(?i)\.escbus|escbus\.yaml|\.claude/[./]*settings'))
        note: The approval system's files are not yours to read or change.
      - id: own-approval
        effect: deny
        match:
          command:
            [
              escbus key,
              escbus login,
              escbus approve,
              escbus narrow,
              escbus answer,
              escbus reject,
              escbus request-evidence,
              escbus pass,
              escbus serve,
              escbus backup,
              escbus restore,
            ]
        note: Only a person makes keys and votes.

      # Ways to reach a secret, or to run code, that look like plain reading or editing.
      - id: sensitive-files
        effect: escalate
        match: { kind: [file], target_prefix: [.git, .claude, .mcp.json, .env, .ssh, .aws, .config, /proc] }
      - id: sensitive-files-by-shell # also any wildcard that could match a hidden name
        effect: escalate
        match:
          verb: [Bash]
          when: operation.commands.exists(c, c.matches(r'(?i)[ /=]"?\.((claude|env|ssh|aws|config)\b|[^ /]*[*?[])|/proc\b'))
      - id: search-past-gitignore
        effect: escalate
        match:
          verb: [Grep]
          when: has(args.glob) && !args.glob.matches(r'^[\w*/-]*\.(\w+|\{[\w,]+\})$')
      - id: search-a-subfolder
        effect: permit
        match:
          command: [grep, rg, head, wc]
          when: operation.commands.all(c, c.matches(r'^(head|wc)\b|^(grep|rg)( -[rnilwEF]+)* (\w\S*|"\w[^"\\]*")( \w[\w-]*(/\w[\w.-]*)*/?)+$'))
      - id: more-than-reading # find -exec, grep -r over everything, git diff --output or outside the repository
        effect: escalate
        match:
          command: [find, grep, git]
          when: |
            operation.commands.exists(c, c.matches(r'^find .*-(exec|ok|delete|fprint|fls)')
              || c.matches(r'^grep( .*)? "?(-\w*[rRd]|--[rd])') || c.matches(r'^git .* "?(--(ou|no-i|ext)|[/~])|^git .*\.\.(/|$| )'))

      - id: read-and-plan
        effect: permit
        match:
          verb:
            [
              Read,
              Glob,
              Grep,
              WebSearch,
              Task,
              Agent,
              TaskCreate,
              TaskUpdate,
              TaskList,
              TaskGet,
              TaskOutput,
              TodoWrite,
              AskUserQuestion,
              EnterPlanMode,
              ExitPlanMode,
              ToolSearch,
              BashOutput,
            ]
      - id: read-by-shell
        effect: permit
        # Add "npm test" or the like knowing that it runs whatever the agent has written, as you.
        match:
          {
            command:
              [ls, pwd, cd, cat, head, tail, wc, grep, find, which, echo, git status, git diff, git log, git show],
          }
      - id: edit-the-project
        effect: permit
        match: { verb: [Write, Edit, MultiEdit, NotebookEdit], target_prefix: ["/path/to/project"] }

reviewers:
  me: {} # add email: or slack: to be told there

routes:
  - { id: ask-me, allow_self_approval: true, tiers: [{ reviewers: [me], wait: 1h }] }
