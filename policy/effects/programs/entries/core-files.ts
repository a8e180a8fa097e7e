import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { looks } from "./shapes.js";

const RECURSIVE = { recursive: true };
const FOLLOWS = { reaches: "links" };
const TARGET = { value: "into" };
const OWNERSHIP: ProgramEntry = {
  style: "getopt",
  flags: `-c|--changes -f|--silent|--quiet -v|--verbose -h|--no-dereference --dereference --preserve-root
    --no-preserve-root --from= -H -P`,
  operands: "text write...",
  options: { "-R|--recursive": RECURSIVE, "-L": FOLLOWS, "--reference=": { value: "list", operands: "write..." } },
};

/** The core utilities that list and change files. */
export const CORE_FILES: Programs = {
  "ls|dir|vdir": looks(
    `-a|--all -A|--almost-all --author -b|--escape --block-size= -B|--ignore-backups -c -C --color=? -d|--directory
    -D|--dired -e -f -F --classify=? --file-type --format= --full-time -g --group-directories-first -G|--no-group
    -h|--human-readable --si -H|--dereference-command-line --dereference-command-line-symlink-to-dir --hide=
    --hyperlink=? --indicator-style= -i|--inode -I|--ignore= -k|--kibibytes -l -m -n|--numeric-uid-gid -N|--literal -o
    -O -p -P -q|--hide-control-chars --show-control-chars -Q|--quote-name --quoting-style= -r|--reverse -s|--size -S
    --sort= --time= --time-style= -t -T=? --tabsize= -u -U -v -w=? --width= -x -X -Z|--context --zero -1 -@`,
    "list...",
    { otherwise: "list:.", options: { "-R|--recursive": RECURSIVE, "-L|--dereference": FOLLOWS } },
  ),
  stat: looks(
    "-L|--dereference -f|--file-system --cached= -c|--format= --printf= -t|--terse -x -l -r -s -n",
    "list...",
  ),
  du: looks(
    `-0|--null -a|--all -A|--apparent-size -B|--block-size= -b|--bytes -c|--total -D|-H|--dereference-args
    -d|--max-depth= -g -h|--human-readable --inodes -k -l|--count-links -m -P|--no-dereference -S|--separate-dirs --si
    -s|--summarize -t|--threshold= --time=? --time-style= --exclude= -x|--one-file-system`,
    "list...",
    { recursive: true, otherwise: "list:.", options: { "-X|--exclude-from=": "read", "-L|--dereference": FOLLOWS } },
  ),
  df: looks(
    `-a|--all -B|--block-size= -g -h|--human-readable -H|--si -i|--inodes -k -m -l|--local --no-sync --sync --output=?
    -P|--portability --total -t|--type= -T|--print-type -x|--exclude-type= -v`,
    "text...",
  ),
  readlink: looks(
    "-f|--canonicalize -e|--canonicalize-existing -m|--canonicalize-missing -n|--no-newline -q|--quiet -s|--silent -v|--verbose -z|--zero",
    "list...",
  ),
  realpath: looks(
    `-e|--canonicalize-existing -m|--canonicalize-missing -L|--logical -P|--physical -q|--quiet --relative-to=
    --relative-base= -s|--strip|--no-symlinks -z|--zero`,
    "list...",
  ),
  dircolors: looks("-b|--sh|--bourne-shell -c|--csh|--c-shell -p|--print-database --print-ls-colors"),
  cp: {
    style: "getopt",
    flags: `-d -f|--force -i|--interactive -H -n|--no-clobber -P|--no-dereference -p --preserve=? --no-preserve= -c
      --reflink=? --remove-destination --sparse= --strip-trailing-slashes -T|--no-target-directory -u --update=?
      -v|--verbose -x|--one-file-system --attributes-only`,
    operands: "read... into",
    options: {
      "-R|-r|--recursive -a|--archive": RECURSIVE,
      "-L|--dereference": FOLLOWS,
      "-t|--target-directory=": { ...TARGET, operands: "read..." },
      "-l|--link -s|--symbolic-link": { files: "link" },
    },
  },
  mv: {
    style: "getopt",
    flags:
      "-f|--force -i|--interactive -n|--no-clobber --strip-trailing-slashes -T|--no-target-directory -u --update=? -v|--verbose",
    recursive: true,
    operands: "move... into",
    options: { "-t|--target-directory=": { ...TARGET, operands: "move..." } },
  },
  "ln|link": {
    style: "getopt",
    flags: `-s|--symbolic -f|--force -i|--interactive -L|--logical -n|-h|--no-dereference -P|--physical -r|--relative
      -T|--no-target-directory -v|--verbose`,
    operands: "link... into",
    otherwise: "unknown",
  },
  install: {
    flags:
      "-c -C|--compare -D -g|--group= -m|--mode= -o|--owner= -p|--preserve-timestamps -T|--no-target-directory -v|--verbose",
    operands: "read... into",
    options: {
      "-d|--directory": { operands: "write..." },
      "-t|--target-directory=": { ...TARGET, operands: "read..." },
    },
  },
  rm: {
    style: "getopt",
    wildcards: true,
    flags:
      "-f|--force -i -I --interactive=? --one-file-system --preserve-root=? --no-preserve-root -d|--dir -v|--verbose",
    operands: "delete...",
    options: { "-r|-R|--recursive": RECURSIVE },
  },
  "rmdir|unlink": { flags: "--ignore-fail-on-non-empty -p|--parents -v|--verbose", operands: "delete..." },
  shred: {
    flags: "-f|--force -n|--iterations= -s|--size= -u --remove=? -v|--verbose -x|--exact -z|--zero",
    operands: "delete...",
    does: "discard",
  },
  "mkdir|mkfifo": { style: "getopt", flags: "-m|--mode= -p|--parents -v|--verbose", operands: "write..." },
  mknod: { flags: "-m|--mode=", operands: "write text...", does: "unknown" },
  mktemp: {
    flags: "-d|--directory -u|--dry-run -q|--quiet --suffix= -t",
    operands: "write",
    otherwise: "write:/tmp/tmp.XXXXXXXXXX",
    options: { "-p= --tmpdir=?": "write" },
  },
  touch: {
    style: "getopt",
    flags: "-a -c|--no-create -d|--date= -f -h|--no-dereference -m -t= --time=",
    operands: "write...",
    options: { "-r|--reference=": "list" },
  },
  truncate: {
    flags: "-c|--no-create -o|--io-blocks",
    operands: "write...",
    options: { "-s|--size=": { files: "write delete" }, "-r|--reference=": { value: "list", files: "write delete" } },
  },
  tee: { style: "getopt", flags: "-a|--append -i|--ignore-interrupts -p --output-error=?", operands: "write..." },
  "chown|chgrp|chcon": OWNERSHIP,
  chmod: { ...OWNERSHIP, options: { ...OWNERSHIP.options, "-x -w -r": { operands: "write..." } } },
  dd: {
    operands: "text...",
    cases: {
      "if=*": "read",
      "of=*": "write",
      "bs=*|ibs=*|obs=*|cbs=*|count=*|skip=*|iseek=*|seek=*|conv=*|iflag=*|oflag=*|status=*": "text",
      "*": "unknown",
    },
  },
  split: {
    flags: `-NUMBER -a|--suffix-length= -b|--bytes= -C|--line-bytes= -d --numeric-suffixes=? -x --hex-suffixes=?
      -e|--elide-empty-files -l|--lines= -n|--number= -t|--separator= -u|--unbuffered --verbose`,
    operands: "read prefix...",
    otherwise: "prefix:x",
  },
  csplit: {
    flags: "-k|--keep-files --suppress-matched -n|--digits= -s|-q|--quiet|--silent -z|--elide-empty-files",
    operands: "read text...",
    does: "prefix:xx",
    options: { "-f|--prefix=": { value: "prefix", does: "read" } },
  },
  sync: looks("-d|--data -f|--file-system", "list..."),
};
