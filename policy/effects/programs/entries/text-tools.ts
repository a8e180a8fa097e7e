import type { Programs } from "../../../../schemas/programs.js";
import { looks } from "./shapes.js";

const GIVES_SCRIPT = { operands: "read..." };

/** Programs that transform, compare and show files. */
export const TEXT_TOOLS: Programs = {
  sed: {
    style: "getopt",
    flags: `-n|--quiet|--silent --debug -E|-r|--regexp-extended --follow-symlinks --line-length= --posix -s|--separate
      --sandbox -u|--unbuffered -z|--null-data|--zero-terminated -b|--binary`,
    operands: "sed-script read...",
    options: {
      "-e|--expression=": { ...GIVES_SCRIPT, value: "sed-script" },
      "-f|--file=": { ...GIVES_SCRIPT, value: "run" },
      "-i|--in-place=?": { value: "backup", files: "edit" },
      // BSD's -l takes no value, so a value that isn't a plain number could be the script.
      "-l=": { cases: { "*w*|*e*|*r*": "unknown" } },
    },
  },
  "awk|gawk|mawk|nawk": {
    style: "ordered",
    flags: `-F|--field-separator= -v|--assign= -b|--characters-as-bytes -c|--traditional -k|--csv -M|--bignum
      -n|--non-decimal-data -N|--use-lc-numeric -O|--optimize -P|--posix -r|--re-interval -S|--sandbox -L|--lint=?`,
    operands: "awk-program read...",
    options: {
      "-e|--source=": { ...GIVES_SCRIPT, value: "awk-program" },
      "-f|--file=": { ...GIVES_SCRIPT, value: "run" },
    },
  },
  jq: {
    help: "--help -h --version -V",
    flags: `-n|--null-input -R|--raw-input -s|--slurp -c|--compact-output -r|--raw-output --raw-output0 -j|--join-output
      -a|--ascii-output -S|--sort-keys -C|--color-output -M|--monochrome-output --tab --indent= --unbuffered --stream
      --stream-errors --seq -e|--exit-status -b|--binary --arg== --argjson== --args --jsonargs --build-configuration`,
    operands: "jq-filter read...",
    options: { "--slurpfile== --rawfile== --argfile==": "read" },
  },
  diff: looks(
    `-NUMBER --normal -q|--brief -s|--report-identical-files -c -C= --context=? -u -U= --unified=? -e|--ed -n|--rcs
    -y|--side-by-side -W|--width= --left-column --suppress-common-lines -p|--show-c-function -F|--show-function-line=
    -L|--label= -t|--expand-tabs -T|--initial-tab --tabsize= --suppress-blank-empty -r|--recursive --no-dereference
    -N|--new-file --unidirectional-new-file --ignore-file-name-case --no-ignore-file-name-case -S|--starting-file=
    -i|--ignore-case -E|--ignore-tab-expansion -Z|--ignore-trailing-space -b|--ignore-space-change -w|--ignore-all-space
    -B|--ignore-blank-lines -I|--ignore-matching-lines= -a|--text --strip-trailing-cr -D|--ifdef= --line-format=
    --old-line-format= --new-line-format= --unchanged-line-format= --old-group-format= --new-group-format=
    --changed-group-format= --unchanged-group-format= -d|--minimal --horizon-lines= --speed-large-files --color=? --palette=`,
    "read...",
    // Even without -r, it compares the files of two folders.
    { recursive: true, options: { "-x|--exclude=": "exclude", "-X|--exclude-from=": "read" } },
  ),
  cmp: looks("-b|--print-bytes -i|--ignore-initial= -l|--verbose -n|--bytes= -s|--quiet|--silent"),
  patch: {
    flags:
      "-p|--strip= -R|--reverse -N|--forward -f|--force -s|--silent|--quiet -t|--batch -u|--unified -l -F|--fuzz= --verbose",
    operands: "edit read",
    recursive: true,
    does: "write:.",
    options: { "-i|--input=": "read", "-d|--directory=": "folder", "--dry-run": { does: "read", operands: "read..." } },
  },
  file: {
    flags: `-b|--brief -i|-I|--mime --mime-type --mime-encoding --extension --apple -k|--keep-going -L|--dereference
      -h|--no-dereference -N|--no-pad -n|--no-buffer -0|--print0 -r|--raw -s|--special-files -z|--uncompress
      -Z|--uncompress-noreport -F|--separator= -e|--exclude= -E -p|--preserve-date -P|--parameter= --exclude-quiet= -l|--list -v`,
    operands: "read...",
    // Its one writing option, -C, only compiles a table into the current folder.
    wildcards: true,
  },
  "less|more": {
    flags: `-N|--LINE-NUMBERS -n|--line-numbers -S|--chop-long-lines -R|--RAW-CONTROL-CHARS -r -F|--quit-if-one-screen
      -X|--no-init -i|--ignore-case -I -M -m -e -E -s -f -p|--pattern= -x|--tabs=`,
    operands: "read...",
    cases: { "+G|+F": "text", "+*": "unknown" },
  },
  "bat|batcat": {
    flags:
      "-p|--plain -n|--number -A|--show-all -l|--language= -r|--line-range= --style= --color= --paging= -P --theme= --wrap=",
    operands: "read...",
  },
  column: looks(
    `-t|--table -s|--separator= -o|--output-separator= -c|--output-width= -x|--fillrows -n -J|--json -N|--table-columns=
    -R|--table-right= -H|--table-hide= -L|--keep-empty-lines -e`,
  ),
  rev: looks(""),
  strings: looks(
    "-NUMBER -a|--all -d|--data -f|--print-file-name -n|--bytes= -t|--radix= -e|--encoding= -o -w",
    "read...",
    {
      cases: { "@*": "read" },
    },
  ),
  "hexdump|hd": looks("-b -c -C|--canonical -d -o -x -e|--format= -n|--length= -s|--skip= -v|--no-squeezing"),
  xxd: {
    style: "ordered",
    flags: "-a -b -C -e -E -i -p|-ps|-plain -r -u -d -c= -g= -l= -o= -s=",
    operands: "read write",
  },
  iconv: {
    flags: "-f|--from-code= -t|--to-code= -l|--list -c -s|--silent",
    operands: "read...",
    options: { "-o|--output=": "write" },
  },
  bc: looks("-l|--mathlib -q|--quiet -s|--standard -w|--warn"),
};
