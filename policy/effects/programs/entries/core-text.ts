import type { Programs } from "../../../../schemas/programs.js";
import { looks } from "./shapes.js";

const CHECKSUM = `-b|--binary -t|--text -z|--zero --tag -c|--check --ignore-missing --quiet --status --strict -w|--warn`;
const ENCODING = "-d|-D|--decode -i|--ignore-garbage -w|--wrap=";

/** The core utilities that print files, or compute from their words. */
export const CORE_TEXT: Programs = {
  cat: looks(`-A|--show-all -b|--number-nonblank -e -E|--show-ends -n|--number -s|--squeeze-blank -t -T|--show-tabs -u
    -v|--show-nonprinting`),
  tac: looks("-b|--before -r|--regex -s|--separator="),
  nl: looks(`-b|--body-numbering= -d|--section-delimiter= -f|--footer-numbering= -h|--header-numbering=
    -i|--line-increment= -l|--join-blank-lines= -n|--number-format= -p|--no-renumber -s|--number-separator=
    -v|--starting-line-number= -w|--number-width=`),
  head: looks("-NUMBER -c|--bytes= -n|--lines= -q|--quiet|--silent -v|--verbose -z|--zero-terminated"),
  tail: looks(`-NUMBER -c|--bytes= -n|--lines= -b= -f -F -r --follow=? --max-unchanged-stats= --pid= --retry --debug
    -q|--quiet|--silent -s|--sleep-interval= -v|--verbose -z|--zero-terminated`),
  wc: looks("-c|--bytes -m|--chars -l|--lines -L|--max-line-length -w|--words --total= --debug"),
  od: looks(`-A|--address-radix= --endian= -j|--skip-bytes= -N|--read-bytes= -S= --strings=? -t|--format= --traditional
    -v|--output-duplicates -w|--width=? -a -b -c -d -f -h -i -l -o -s -x`),
  cut: looks(`-b|--bytes= -c|--characters= -d|--delimiter= -f|--fields= -n -w --complement -s|--only-delimited
    --output-delimiter= -z|--zero-terminated`),
  paste: looks("-d|--delimiters= -s|--serial -z|--zero-terminated"),
  join: looks(
    "-a= -e= -i|--ignore-case -j= -o= -t= -v= -1= -2= --check-order --nocheck-order --header -z|--zero-terminated",
  ),
  comm: looks("-1 -2 -3 -i --check-order --nocheck-order --output-delimiter= --total -z|--zero-terminated"),
  fold: looks("-NUMBER -b|--bytes -c|--characters -s|--spaces -w|--width="),
  fmt: looks(
    "-NUMBER -c|--crown-margin -p|--prefix= -s|--split-only -t|--tagged-paragraph -u|--uniform-spacing -w|--width= -g|--goal=",
  ),
  pr: looks(`-NUMBER --pages= --columns= -a|--across -c|--show-control-chars -d|--double-space -D|--date-format=
    -e|--expand-tabs=? -F|-f|--form-feed -h|--header= -i|--output-tabs=? -J|--join-lines -l|--length= -m|--merge
    -n|--number-lines=? -N|--first-line-number= -o|--indent= -r|--no-file-warnings -s|--separator=? -S|--sep-string=?
    -t|--omit-header -T|--omit-pagination -v|--show-nonprinting -w|--width= -W|--page-width=`),
  ptx: looks(
    `-A|--auto-reference -G|--traditional -F|--flag-truncation= -M|--macro-name= -O -T --format= -R|--right-side-refs
    -S|--sentence-regexp= -W|--word-regexp= -f|--ignore-case -g|--gap-size= -r|--references -w|--width=`,
    "read write",
    { wildcards: false, options: { "-b|--break-file= -i|--ignore-file= -o|--only-file=": "read" } },
  ),
  expand: looks("-NUMBER -i|--initial -t|--tabs="),
  unexpand: looks("-a|--all --first-only -t|--tabs="),
  tsort: looks(""),
  tr: looks("-c|-C|--complement -d|--delete -s|--squeeze-repeats -t|--truncate-set1 -u", "text...", {
    style: "ordered",
  }),
  sort: looks(
    `-b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort -i|--ignore-nonprinting
    -M|--month-sort -h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse --sort= -V|--version-sort
    --batch-size= -c -C --check=? --debug -k|--key= -m|--merge -s|--stable -S|--buffer-size= -t|--field-separator=
    --parallel= -u|--unique -z|--zero-terminated`,
    "read...",
    {
      wildcards: false,
      options: {
        "-o|--output= -T|--temporary-directory=": "write",
        "--random-source=": "read",
        "--compress-program=": "run",
        "--files0-from=": "unknown",
      },
    },
  ),
  uniq: looks(
    `-c|--count -d|--repeated -D --all-repeated=? -f|--skip-fields= --group=? -i|--ignore-case -s|--skip-chars=
    -u|--unique -z|--zero-terminated -w|--check-chars=`,
    "read write",
  ),
  shuf: looks("-i|--input-range= -n|--head-count= -r|--repeat -z|--zero-terminated", "read...", {
    wildcards: false,
    options: { "-e|--echo": { operands: "text..." }, "-o|--output=": "write", "--random-source=": "read" },
  }),
  "md5sum|sha1sum|sha224sum|sha256sum|sha384sum|sha512sum": looks(CHECKSUM),
  b2sum: looks(`${CHECKSUM} -l|--length=`),
  cksum: looks(`${CHECKSUM} -a|--algorithm= -l|--length= --untagged --base64 --raw --debug`),
  shasum: looks(`${CHECKSUM} -a|--algorithm= -U|--UNIVERSAL -0|--01 -q -s`),
  md5: looks("-p -q -r -s="),
  sum: looks("-r -s|--sysv"),
  "base64|base32": looks(`${ENCODING} -b|--break=`, "read...", {
    wildcards: false,
    options: { "-o|--output=": "write" },
  }),
  basenc: looks(
    `${ENCODING} --base64 --base64url --base58 --base32 --base32hex --base16 --base2msbf --base2lsbf --z85`,
  ),
  basename: looks("-a|--multiple -s|--suffix= -z|--zero", "text..."),
  dirname: looks("-z|--zero", "text..."),
  pathchk: looks("-p -P --portability", "text..."),
  seq: looks("-NUMBER -f|--format= -s|--separator= -w|--equal-width", "text..."),
  factor: looks("-h|--exponents", "text..."),
  numfmt: looks(
    `--debug -d|--delimiter= --field= --format= --from= --from-unit= --grouping --header=? --invalid= --padding=
    --round= --suffix= --to= --to-unit= -z|--zero-terminated`,
    "text...",
  ),
  "echo|expr|yes|true|false|sleep|:": { style: "text", operands: "text..." },
};
