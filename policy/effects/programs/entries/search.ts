import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { looks } from "./shapes.js";

const SEARCH_HERE = { recursive: true, otherwise: "read:." };
const GIVES_PATTERN = { operands: "read..." };

const GREP: ProgramEntry = looks(
  `-NUMBER -E|--extended-regexp -F|--fixed-strings -G|--basic-regexp -P|--perl-regexp -i|-y|--ignore-case
  --no-ignore-case -w|--word-regexp -x|--line-regexp -z|--null-data -s|--no-messages -v|--invert-match -m|--max-count=
  -b|--byte-offset -n|--line-number --line-buffered -H|--with-filename -h|--no-filename -o|--only-matching
  -q|--quiet|--silent --binary-files= -a|--text -I -D|--devices= -T|--initial-tab -Z|--null -B|--before-context=
  -A|--after-context= -C|--context= --group-separator= --no-group-separator --color|--colour=? -U|--binary -V`,
  "text read...",
  {
    options: {
      "-e|--regexp=": GIVES_PATTERN,
      "-f|--file=": { ...GIVES_PATTERN, value: "read" },
      "-r|--recursive": SEARCH_HERE,
      "-R|--dereference-recursive": { ...SEARCH_HERE, reaches: "links" },
      "-d|--directories=": { cases: { "read|skip": "text", "*": SEARCH_HERE } },
      "--include=": "include",
      "--exclude=": "exclude",
      "--exclude-dir=": "exclude-folder",
      "--exclude-from=": { value: "read", reaches: "filtered" },
      "-l|--files-with-matches -L|--files-without-match": { lists: true },
      "-c|--count --label=": { lists: false },
    },
  },
);

export const SEARCH: Programs = {
  "grep|egrep|fgrep|ggrep|zgrep": GREP,
  rg: {
    ...SEARCH_HERE,
    help: "--help -h --version -V",
    negations: true,
    skips: "hidden ignored",
    operands: "text read...",
    flags: `-s|--case-sensitive --crlf --dfa-size-limit= -E|--encoding= --engine= -F|--fixed-strings -i|--ignore-case
      -v|--invert-match -x|--line-regexp -m|--max-count= --mmap -U|--multiline --multiline-dotall --unicode --null-data
      -P|--pcre2 --regex-size-limit= -S|--smart-case --stop-on-nonmatch -a|--text -j|--threads= -w|--word-regexp
      --auto-hybrid-regex --pcre2-unicode --binary -d|--max-depth|--maxdepth= --max-filesize= --one-file-system
      --ignore-file-case-insensitive --ignore-messages --require-git -T|--type-not= -A|--after-context=
      -B|--before-context= --block-buffered -b|--byte-offset --color= --colors= --column -C|--context=
      --context-separator= --field-context-separator= --field-match-separator= --heading --hyperlink-format=
      --include-zero --line-buffered -n|--line-number -N -M|--max-columns= --max-columns-preview -0|--null
      -o|--only-matching --passthru|--passthrough -p|--pretty -q|--quiet -r|--replace= --sort= --sortr= --sort-files
      --trim --vimgrep -H|--with-filename -I|--no-filename --debug --messages --trace --no-config -z|--search-zip
      --no-hidden --no-follow --no-pre --ignore --ignore-vcs --ignore-dot --no-stats --pre-glob=`,
    options: {
      "-e|--regexp=": GIVES_PATTERN,
      "-f|--file=": { ...GIVES_PATTERN, value: "read" },
      "--files": { operands: "list...", otherwise: "list:.", lists: true },
      "--type-list --pcre2-version --generate=": { otherwise: "read" },
      "-g|--glob=": "rg-glob",
      "-t|--type=": "rg-type",
      "--iglob= --glob-case-insensitive --type-add= --type-clear=": { reaches: "hidden ignored filtered" },
      "--ignore-file=": { value: "read", reaches: "hidden ignored" },
      "-.|--hidden": { reaches: "hidden" },
      "--no-ignore --no-ignore-dot --no-ignore-exclude --no-ignore-files --no-ignore-global --no-ignore-parent --no-ignore-vcs":
        { reaches: "ignored" },
      // Given twice, it also searches hidden files.
      "-u|--unrestricted": { reaches: "hidden ignored" },
      "-L|--follow": { reaches: "links" },
      "-l|--files-with-matches --files-without-match": { lists: true },
      "-c|--count --count-matches --json --no-json --stats --path-separator=": { lists: false },
      "--pre= --hostname-bin=": "run",
    },
  },
  "fd|fdfind": {
    help: "--help -h --version -V",
    recursive: true,
    lists: true,
    skips: "hidden ignored",
    operands: "text list...",
    otherwise: "list:.",
    flags: `-s|--case-sensitive -i|--ignore-case -g|--glob --regex -F|--fixed-strings --and= -a|--absolute-path
      --relative-path -p|--full-path -0|--print0 -d|--max-depth|--maxdepth= --min-depth= --exact-depth= -E|--exclude=
      --prune -t|--type= -e|--extension= -S|--size= --changed-within|--newer|--changed-after|--change-newer-than=
      --changed-before|--older|--change-older-than= -o|--owner= --batch-size= -c|--color= --hyperlink=? -j|--threads=
      --max-results= -1 -q|--quiet|--has-results --show-errors --strip-cwd-prefix=? --one-file-system|--mount|--xdev
      --no-hidden --ignore --ignore-vcs --no-follow --no-require-git --require-git --ignore-contain=`,
    options: {
      "-H|--hidden": { reaches: "hidden" },
      "-I|--no-ignore --no-ignore-vcs --no-ignore-parent --no-global-ignore-file": { reaches: "ignored" },
      "-u|--unrestricted": { reaches: "hidden ignored" },
      "--ignore-file=": { value: "read", reaches: "hidden ignored" },
      "-L|--follow": { reaches: "links" },
      "-l|--list-details --format= --path-separator=": { lists: false },
      "--base-directory=": { value: "folder", lists: false },
      "--search-path=": { value: "list", lists: false },
    },
  },
  // Its expression has a reader of its own.
  find: { operands: "text..." },
  tree: {
    recursive: true,
    operands: "list...",
    otherwise: "list:.",
    flags: `-a -d -f -x -L= -P= -I= --gitignore --ignore-case --matchdirs --metafirst --prune --info --noreport --charset=
      --filelimit= -q -N -Q -p -u -g -s -h --si --du -D --timefmt= -F --inodes --device -v -t -c -U -r --dirsfirst
      --filesfirst --sort= -i -A -S -n -C -X -J -H= -T= --nolinks --condense --acl --selinux --hyperlink`,
    options: { "-l": { reaches: "links" }, "-o=": "write" },
  },
};
