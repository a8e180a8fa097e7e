import type { Programs } from "../../../../schemas/programs.js";
import { GIT_DIFF, GIT_LOG, REF_FILTERS, REF_FORMAT } from "./git-history.js";
import { plain } from "./shapes.js";

const LISTS = { operands: "text..." };
const CHANGES = { adds: "change" };
const SECRET_KEYS = { "*token*|*passw*|*pass|*secret*|*extraheader*|*apikey*": "secret" };
const STASH_PUSH = {
  flags: "-m|--message= -k|--keep-index --no-keep-index -u|--include-untracked -S|--staged -q|--quiet",
  does: "change",
};

/** The git commands that list with some words, and change with others. */
export const GIT_REFS: Programs = {
  branch: {
    negations: true,
    flags: `${REF_FORMAT} -a|--all -r|--remotes -v|--verbose -q|--quiet --show-current --abbrev=? -t|--track=?`,
    operands: "change...",
    options: {
      [`-l|--list ${REF_FILTERS}`]: LISTS,
      "-d|--delete -m|--move -c|--copy -u|--set-upstream-to= --unset-upstream": CHANGES,
      "-D": { adds: "discard", implies: "-d -f" },
      "-f|--force -M -C": "discard",
    },
  },
  tag: {
    negations: true,
    flags: REF_FORMAT,
    operands: "change...",
    options: {
      [`-l|--list -n=? -v|--verify ${REF_FILTERS}`]: LISTS,
      "-a|--annotate -s|--sign -m|--message= -d|--delete -f|--force": CHANGES,
      "-F|--file=": { ...CHANGES, value: "read" },
    },
  },
  remote: {
    flags: "-v|--verbose",
    commands: {
      "get-url": plain("--push --all"),
      show: { flags: "-n", operands: "remote..." },
      "add|set-url|rename|remove|rm|set-head|set-branches": plain("--push --add --delete -t= -m=", "git-config"),
      "update|prune": { flags: "-p|--prune -n|--dry-run", operands: "remote...", does: "fetch change" },
    },
  },
  config: {
    shared: true,
    style: "ordered",
    flags: `--local --worktree -l|--list --show-origin --show-scope --name-only -z|--null -t|--type= --bool --int
      --bool-or-int --path --expiry-date --default= --includes --no-includes --fixed-value --bool-or-str --global --system`,
    operands: "text git-config...",
    cases: SECRET_KEYS,
    options: {
      "--get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool": LISTS,
      "-f|--file=": "read",
      "--add --replace-all --unset --unset-all --rename-section --remove-section": "git-config",
      "-e|--edit": "unknown",
    },
    commands: {
      list: {},
      get: plain("--all --regexp --value= --url= --show-names", "read", { cases: SECRET_KEYS }),
      "set|unset|rename-section|remove-section": {
        flags: "--all --append",
        operands: "git-config...",
        does: "git-config",
      },
      edit: { does: "unknown" },
    },
  },
  stash: {
    ...STASH_PUSH,
    operands: "text...",
    commands: {
      list: GIT_LOG,
      show: { ...GIT_DIFF, flags: `${GIT_DIFF.flags} --include-untracked --only-untracked` },
      "push|save": { ...STASH_PUSH, operands: "text..." },
      "pop|apply|branch|create|store": plain("--index -q|--quiet", "change"),
      drop: plain("-q|--quiet", "discard"),
      clear: plain("", "discard"),
    },
  },
  reflog: {
    ...GIT_LOG,
    commands: {
      show: GIT_LOG,
      "list|exists": plain(),
      "expire|delete|drop": plain("--all --expire= --expire-unreachable=", "discard"),
      write: plain("", "change"),
    },
  },
  worktree: {
    commands: {
      list: plain("--porcelain -v|--verbose -z --expire="),
      add: {
        flags: "-b= -d|--detach -q|--quiet --track --no-track --no-checkout --lock",
        operands: "write text",
        does: "change",
      },
      remove: { operands: "delete", options: { "-f|--force": "discard" } },
      "prune|lock|unlock|repair": plain("-v|--verbose -n|--dry-run --reason=", "change"),
    },
  },
  submodule: {
    flags: "-q|--quiet --cached",
    commands: {
      "status|summary": plain("--cached --recursive --files -n|--summary-limit="),
      "update|add": plain("--init --recursive --remote --depth= -b|--branch=", "install change"),
      deinit: plain("--all", "git-config", { options: { "-f|--force": "discard" } }),
      "init|sync": plain("--recursive", "git-config"),
      foreach: { style: "ordered", flags: "--recursive", operands: "line...", does: "run" },
    },
  },
  notes: {
    flags: "--ref=",
    commands: { "list|show|get-ref": plain(), "add|append|remove|copy": plain("-m|--message= -f|--force", "change") },
  },
  "symbolic-ref": { flags: "-q|--quiet --short", operands: "text change", options: { "-d|--delete": "change" } },
  "update-ref": plain("-d -m= --no-deref", "discard"),
  bisect: {
    commands: {
      "log|terms": plain(),
      "start|good|bad|new|old|skip|reset": plain("", "change"),
      run: { style: "text", operands: "command...", does: "change" },
    },
  },
  "sparse-checkout": { commands: { list: {} } },
  lfs: { commands: { "ls-files|status|version": plain("-l|--long -s|--size -n|--name-only") } },
};
