import type { OptionRule, Programs } from "../../../../schemas/programs.js";
import { GIT_HISTORY } from "./git-history.js";
import { GIT_REFS } from "./git-refs.js";
import { open, plain } from "./shapes.js";

const SEQUENCE =
  "--continue --abort --skip --quit -q|--quiet -v|--verbose --edit --no-edit --signoff -X|--strategy-option=";
const MERGING = `${SEQUENCE} --ff --ff-only --squash --commit --stat -n --autostash --allow-unrelated-histories --no-verify`;
const FETCHING = `--all -p|--prune -t|--tags --depth= --deepen= --unshallow --shallow-since= --filter= -j|--jobs= --progress
  -q|--quiet -v|--verbose --dry-run`;
const FORCES: OptionRule = { implies: "--force", adds: "discard" };
const ONLY_LOOKS = { does: "read" };

const CHANGING: Programs = {
  "add|stage": {
    // What is added can later be printed from the history, so adding counts as reading.
    flags:
      "-A|--all -u|--update -N|--intent-to-add -v|--verbose -n|--dry-run -p|--patch --renormalize --chmod= --ignore-errors",
    wildcards: true,
    recursive: true,
    skips: "ignored",
    operands: "read...",
    does: "change",
    options: { "-f|--force": { reaches: "ignored" } },
  },
  commit: {
    negations: true,
    flags: `-m|--message= -a|--all --amend -e|--edit -q|--quiet -v|--verbose -s|--signoff --no-verify|-n --allow-empty
      --allow-empty-message --author= --date= --fixup= --squash= -C|--reuse-message= --reset-author --trailer= -o|--only
      -i|--include -S|--gpg-sign=? --cleanup= --short --porcelain`,
    operands: "text...",
    does: "change",
    options: { "-F|--file= -t|--template=": "read", "--dry-run": ONLY_LOOKS },
  },
  checkout: {
    flags: "-b= -t|--track=? --no-track -d|--detach -q|--quiet --orphan= --guess --no-guess",
    operands: "branch-or-path discard...",
    does: "change",
    options: { "-f|--force -p|--patch -m|--merge --ours --theirs": "discard", "-B=": "discard" },
  },
  switch: plain("-c|--create= -d|--detach -t|--track=? --no-track -q|--quiet --orphan= --guess --no-guess", "change", {
    options: { "-f|--force|--discard-changes": "discard", "-C|--force-create=": "discard" },
  }),
  restore: plain("-s|--source= -q|--quiet -p|--patch --ours --theirs", "discard", {
    options: { "-S|--staged": { does: "change" }, "-W|--worktree": "discard" },
  }),
  reset: plain("--soft --mixed --keep -q|--quiet -N", "change", { options: { "--hard --merge": "discard" } }),
  clean: plain("-f|--force -d -x -X -q|--quiet -e|--exclude=", "discard", { options: { "-n|--dry-run": ONLY_LOOKS } }),
  rm: {
    flags: "-q|--quiet --ignore-unmatch",
    operands: "delete...",
    does: "change",
    options: {
      "-r": { recursive: true },
      "--cached": { operands: "text..." },
      "-n|--dry-run": { ...ONLY_LOOKS, operands: "text..." },
      "-f|--force": "discard",
    },
  },
  mv: { flags: "-f|--force -k -v|--verbose", recursive: true, operands: "move... into", does: "change" },
  merge: plain(`${MERGING} -m= --log=?`, "change", { negations: true }),
  rebase: plain(
    `${MERGING} --onto= -i|--interactive --autosquash --root --keep-base --update-refs -r|--rebase-merges=?`,
    "change",
    {
      negations: true,
      options: { "-x|--exec=": "line" },
    },
  ),
  "cherry-pick": plain(`${SEQUENCE} -n|--no-commit -x -m|--mainline= --allow-empty --ff`, "change"),
  revert: plain(`${SEQUENCE} -n|--no-commit -m|--mainline=`, "change"),
  // A patch names the files that it writes.
  apply: {
    flags: "-R|--reverse -3|--3way --index --cached -v|--verbose -p= --whitespace= --ignore-whitespace --reject",
    recursive: true,
    operands: "read...",
    does: "write:.",
    options: { "--check --stat --numstat --summary": ONLY_LOOKS },
  },
  am: { flags: `${SEQUENCE} -3|--3way`, recursive: true, operands: "read...", does: "write:." },
  init: { flags: "-q|--quiet -b|--initial-branch=", operands: "write", otherwise: "change" },
  "gc|prune": plain("--aggressive --auto -q|--quiet --prune=?", "discard"),
  "filter-branch|filter-repo": open("run discard"),
  "difftool|mergetool": open("run"),
  "credential|credential-store|credential-cache|credential-osxkeychain": open("secret unknown"),
  fetch: {
    negations: true,
    flags: FETCHING,
    operands: "remote text...",
    cases: { "+*": "discard", "*:*": "change" },
    does: "fetch",
  },
  pull: {
    negations: true,
    flags: `${MERGING} ${FETCHING} -r|--rebase=?`,
    operands: "remote text...",
    does: "fetch change",
  },
  clone: {
    flags: `-b|--branch= --depth= --single-branch --no-tags --filter= -q|--quiet -n|--no-checkout --bare --sparse
      --recurse-submodules|--recursive=? --shallow-submodules -o|--origin=`,
    operands: "remote write",
    does: "fetch change",
  },
  push: {
    negations: true,
    flags: `-u|--set-upstream --all|--branches --tags --follow-tags -q|--quiet -v|--verbose --no-verify --atomic --porcelain
      --progress -o|--push-option= -n|--dry-run --force-if-includes`,
    operands: "remote text...",
    cases: { "+*": FORCES, ":*": { implies: "--delete", adds: "discard" } },
    does: "send",
    options: {
      "--force|-f --delete|-d": "discard",
      "--force-with-lease=?": FORCES,
      "--mirror": { ...FORCES, implies: "--force --delete" },
      "--prune": { implies: "--delete", adds: "discard" },
      "--repo=": "remote",
    },
  },
};

export const GIT: Programs = {
  git: {
    help: "--help -h --version -v",
    flags: `-P|--no-pager -p|--paginate --no-optional-locks --no-replace-objects --literal-pathspecs --no-advice
      --no-lazy-fetch --html-path --man-path --info-path`,
    options: {
      "-C=": "folder",
      "-c=": {
        value: "unknown",
        cases: {
          "color.*|advice.*|core.pager=|core.pager=cat|core.quotepath=*|core.abbrev=*|core.editor=true": "text",
          "user.name=*|user.email=*|commit.gpgsign=false|init.defaultbranch=*": "text",
          "log.date=*|diff.renames=*|diff.algorithm=*|diff.noprefix=*": "text",
        },
      },
      // Another repository's settings can name programs to run.
      "--git-dir= --work-tree= --namespace= --config-env= --exec-path=?": "unknown",
    },
    commands: { ...GIT_HISTORY, ...GIT_REFS, ...CHANGING },
  },
};
