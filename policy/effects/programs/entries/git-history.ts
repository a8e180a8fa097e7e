import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { plain } from "./shapes.js";

const DIFF_FLAGS = `-s|--no-patch --raw --indent-heuristic --minimal --patience --histogram --anchored= --diff-algorithm=
  --stat=? --stat-width= --stat-name-width= --stat-graph-width= --stat-count= --compact-summary --numstat --shortstat
  -X|--dirstat=? --cumulative --dirstat-by-file=? --summary -z --name-only --name-status --submodule=? --color=?
  --color-moved=? --color-moved-ws= --word-diff-regex= --renames --rename-empty --ws-error-highlight= --full-index
  --abbrev=? -B|--break-rewrites=? -M|--find-renames=? -C|--find-copies=? --find-copies-harder -D|--irreversible-delete
  -l= --diff-filter= -S= -G= --find-object= --pickaxe-all --pickaxe-regex --skip-to= --rotate-to= -R --relative=?
  -a|--text --ignore-cr-at-eol --ignore-space-at-eol -b|--ignore-space-change -w|--ignore-all-space --ignore-blank-lines
  -I|--ignore-matching-lines= --inter-hunk-context= -W|--function-context --exit-code --quiet --no-ext-diff --no-textconv
  --ignore-submodules=? --src-prefix= --dst-prefix= --no-prefix --default-prefix --line-prefix= --output-indicator-new=
  --output-indicator-old= --output-indicator-context= --ita-invisible-in-index --ita-visible-in-index -r -t -m --root`;

const WALK_FLAGS = `-NUMBER -n|--max-count= --skip= --since|--after= --since-as-filter= --until|--before= --author=
  --committer= --grep= --grep-reflog= --all-match --invert-grep -i|--regexp-ignore-case --basic-regexp
  -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp --remove-empty --merges --min-parents=? --max-parents=?
  --first-parent --exclude-first-parent-only --not --all --branches=? --tags=? --remotes=? --glob= --exclude= --reflog
  --alternate-refs --single-worktree --ignore-missing --bisect --cherry-mark --cherry-pick --left-only --right-only
  --cherry -g|--walk-reflogs --merge --boundary --simplify-by-decoration --show-pulls --full-history --dense --sparse
  --simplify-merges --ancestry-path=? --date-order --author-date-order --topo-order --reverse --no-walk=? --do-walk
  --pretty=? --format=? --abbrev-commit --oneline --encoding= --expand-tabs=? --notes=? --show-notes=? --standard-notes
  --show-signature --relative-date --date= --parents --children --left-right --graph --show-linear-break=? --follow
  --decorate=? --decorate-refs= --decorate-refs-exclude= --clear-decorations --source --mailmap --use-mailmap --full-diff
  --log-size --count --no-diff-merges --combined-all-paths --max-age= --min-age= --exclude-hidden=`;

const SHOWS_CONTENT = { content: true };
const TRACKED: ProgramEntry = { negations: true, skips: "ignored", operands: "revision...", otherwise: "revision" };

function history(flags: string, more: ProgramEntry = {}): ProgramEntry {
  return {
    ...TRACKED,
    flags: `${DIFF_FLAGS} ${WALK_FLAGS} ${flags}`,
    ...more,
    options: {
      "-p|-u|--patch -U|--unified=? --patch-with-stat --patch-with-raw --binary --check -c --cc --dd": SHOWS_CONTENT,
      "--word-diff=? --color-words=? --diff-merges= --remerge-diff": SHOWS_CONTENT,
      "-L=": "line-range",
      "-O=": "read",
      "--output=": "write",
      "--ext-diff --textconv": "run",
      ...more.options,
    },
  };
}

export const GIT_LOG = history("");
export const GIT_DIFF = history("--cached|--staged --merge-base --base --ours --theirs --no-commit-id -q -v", {
  content: true,
  options: { "--no-index": { operands: "read...", recursive: true, reaches: "ignored" } },
});
export const REF_FILTERS = `--contains= --no-contains= --merged= --no-merged= --points-at=`;
export const REF_FORMAT = "--sort= --format= --color=? --column=? -i|--ignore-case --omit-empty";

/** The git commands that only look. */
export const GIT_HISTORY: Programs = {
  log: GIT_LOG,
  whatchanged: GIT_LOG,
  show: history("-q", SHOWS_CONTENT),
  diff: GIT_DIFF,
  "diff-tree": GIT_DIFF,
  "diff-index": GIT_DIFF,
  "diff-files": GIT_DIFF,
  "format-patch": history("--numbered --signoff --cover-letter", {
    content: true,
    does: "write",
    options: { "--stdout": { does: "read" } },
  }),
  "range-diff": history("--creation-factor= --dual-color", SHOWS_CONTENT),
  "rev-list": history(
    "--objects --objects-edge --object-names --disk-usage=? --timestamp --header --commit-header --filter= --missing=",
  ),
  shortlog: { ...TRACKED, flags: `${WALK_FLAGS} -n|--numbered -s|--summary -e|--email -c|--committer --group= -w=?` },
  status: {
    ...TRACKED,
    flags: `-s|--short -b|--branch --show-stash --porcelain=? --long -u|--untracked-files=? --ignore-submodules=?
      --ignored=? -z|--null --column=? --ahead-behind --renames -M|--find-renames=?`,
    options: { "-v|--verbose": SHOWS_CONTENT },
  },
  "blame|annotate": {
    negations: true,
    operands: "read...",
    flags: `-b --root --show-stats -L= -l -t --reverse --first-parent -p|--porcelain --line-porcelain --incremental
      --encoding= --date= --progress -M=? -C=? --ignore-rev= --color-lines --color-by-age -c --score-debug -f|--show-name
      -n|--show-number -s -e|--show-email -w --abbrev=? --minimal --since= --follow`,
    options: { "--contents= --ignore-revs-file= -S=": "read" },
  },
  grep: {
    ...TRACKED,
    content: true,
    operands: "text revision...",
    flags: `-NUMBER --cached --untracked --exclude-standard --recurse-submodules -a|--text --no-textconv -i|--ignore-case -I
      --max-depth= -r|--recursive -w|--word-regexp -v|--invert-match -h -H --full-name -E|--extended-regexp
      -G|--basic-regexp -P|--perl-regexp -F|--fixed-strings -n|--line-number --column -l|--files-with-matches|--name-only
      -L|--files-without-match -z|--null -o|--only-matching -c|--count --color=? --break --heading -p|--show-function
      -C|--context= -A|--after-context= -B|--before-context= -W|--function-context -m|--max-count= --threads= --and --or
      --not --all-match -q|--quiet`,
    options: {
      "-e=": { operands: "revision..." },
      "-f=": { operands: "revision...", value: "read" },
      "--no-index --no-exclude-standard": { reaches: "ignored" },
      "-O|--open-files-in-pager=?": { adds: "run unknown" },
      "--textconv": "run",
    },
  },
  "cat-file": {
    ...TRACKED,
    content: true,
    flags:
      "-p -t -s -e --batch-check=? --batch-all-objects --buffer --unordered --allow-unknown-type --use-mailmap|--mailmap",
  },
  "ls-files": {
    skips: "ignored",
    recursive: true,
    lists: true,
    operands: "list...",
    otherwise: "list:.",
    flags: `-c|--cached -d|--deleted -m|--modified -u|--unmerged -k|--killed -z --directory --no-empty-directory
      --deduplicate -x|--exclude= --exclude-standard --error-unmatch --recurse-submodules --abbrev=? --sparse`,
    options: {
      "-o|--others -i|--ignored": { reaches: "ignored" },
      "-s|--stage -t -v -f --eol --debug --format= --full-name --with-tree= --resolve-undo": { lists: false },
      "-X|--exclude-from= --exclude-per-directory=": "read",
    },
  },
  "ls-tree": plain(
    "-d -r -t -l|--long -z --name-only --name-status --object-only --full-name --full-tree --abbrev=? --format=",
  ),
  "rev-parse": plain(`--verify -q|--quiet --short=? --abbrev-ref=? --symbolic --symbolic-full-name --all --branches=?
    --tags=? --remotes=? --glob= --exclude= --show-toplevel --show-prefix --show-cdup --git-dir --absolute-git-dir
    --git-common-dir --git-path= --is-inside-work-tree --is-inside-git-dir --is-bare-repository --is-shallow-repository
    --show-superproject-working-tree --show-object-format=? --show-ref-format --path-format= --local-env-vars --revs-only
    --no-revs --flags --no-flags --default= --prefix= --sq --sq-quote --not --since= --until= --disambiguate=
    --shared-index-path --resolve-git-dir=`),
  describe: plain(
    "--all --tags --contains --abbrev=? --candidates= --exact-match --debug --long --match= --exclude= --always --first-parent --dirty=? --broken=?",
  ),
  "for-each-ref": plain(
    `${REF_FILTERS} ${REF_FORMAT} --count= -s|--shell -p|--perl --python --tcl --exclude= --include-root-refs`,
  ),
  "show-ref": plain(
    "--head --heads --branches --tags -d|--dereference -s|--hash=? --verify --exists --abbrev=? -q|--quiet",
  ),
  "show-branch": plain(`-a|--all -r|--remotes --current --topo-order --date-order --sparse --more=? --list --merge-base
    --independent --no-name --sha1-name --topics -g|--reflog=? --color=? --no-color`),
  "merge-base": plain("-a|--all --octopus --independent --is-ancestor --fork-point"),
  "name-rev": plain("--tags --refs= --exclude= --all --annotate-stdin --name-only --no-undefined --always"),
  cherry: plain("-v --abbrev=?"),
  "count-objects": plain("-v|--verbose -H|--human-readable"),
  "check-ignore": plain("-q|--quiet -v|--verbose --stdin -z -n|--non-matching --no-index"),
  "check-attr": plain("-a|--all --cached --stdin -z --source="),
  "check-ref-format": plain("--branch --normalize --allow-onelevel --refspec-pattern"),
  "check-mailmap": plain("--stdin"),
  "verify-commit": plain("-v|--verbose --raw"),
  "verify-tag": plain("-v|--verbose --raw --format="),
  fsck: plain(
    "--unreachable --dangling --root --tags --cache --reflogs --full --connectivity-only --strict --verbose --progress --name-objects",
    "read",
    {
      negations: true,
    },
  ),
  "hash-object": { flags: "-t= --stdin --no-filters", operands: "read...", options: { "-w": "change" } },
  "patch-id": { flags: "--stable --unstable --verbatim" },
  stripspace: { flags: "-s|--strip-comments -c|--comment-lines" },
  "verify-pack": { flags: "-v|--verbose -s|--stat-only", operands: "list..." },
  bundle: { commands: { "verify|list-heads": { flags: "-q|--quiet", operands: "read text..." } } },
  version: plain("--build-options"),
  var: plain(),
  help: plain("-a|--all -g|--guides -c|--config -m|--man --verbose"),
  "ls-remote": {
    flags: "-h|--heads -b|--branches -t|--tags --refs -q|--quiet --exit-code --get-url --symref --sort=",
    operands: "remote text...",
    does: "fetch",
  },
};
