import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";

const ONLY_READS = { operands: "read...", does: "read" };

const COMPRESSOR: ProgramEntry = {
  flags: "-NUMBER -d|--decompress|--uncompress -f|--force -k|--keep -n|--no-name -q|--quiet -v|--verbose --fast --best",
  operands: "move...",
  // The output's name is the input's, with an ending added or removed.
  does: "write",
  options: { "-c|--stdout|--to-stdout": ONLY_READS, "-r|--recursive": { recursive: true } },
};

export const ARCHIVES: Programs = {
  tar: {
    flags: `-t|--list -c|--create -x|--extract|--get -r|--append -u|--update -A|--concatenate|--catenate --delete
      -d|--diff|--compare --test-label -C|--directory= -O|--to-stdout --remove-files -v|--verbose -z|--gzip|--gunzip|--ungzip
      -j|--bzip2 -J|--xz --zstd --lzma --lzip --lzop -Z|--compress -a|--auto-compress -p|--preserve-permissions
      -k|--keep-old-files --skip-old-files --overwrite -m|--touch -o --no-same-owner --no-same-permissions --numeric-owner
      --owner= --group= --mode= --mtime= --sort= --strip-components= --wildcards --no-wildcards --wildcards-match-slash
      --no-wildcards-match-slash --anchored --no-anchored --ignore-case --no-ignore-case --exclude= --exclude-vcs
      --exclude-vcs-ignores --exclude-backups --exclude-caches --no-recursion --recursion --one-file-system --totals
      --full-time --utc -R|--block-number -b|--blocking-factor= -B|--read-full-records -i|--ignore-zeros --occurrence=?
      --quoting-style= --show-transformed-names --show-stored-names --show-omitted-dirs --show-defaults --checkpoint=?
      --warning= --format= --xattrs --no-xattrs --acls --selinux -S|--sparse -K|--starting-file= --force-local -n|--seek`,
    operands: "tar-member...",
    otherwise: "tar-member",
    options: {
      "-f|--file=": "tar-archive",
      "-X|--exclude-from=": "read",
      "--index-file=": "write",
      "-h|--dereference": { reaches: "links" },
      "--to-command= -I|--use-compress-program= -F|--info-script=": { adds: "run unknown" },
      "--checkpoint-action= --rsh-command= -T|--files-from= -P|--absolute-names --transform|--xform=": {
        adds: "unknown",
      },
    },
  },
  // In the others, a later -d cancels -l and -t.
  "gzip|gunzip": { ...COMPRESSOR, options: { ...COMPRESSOR.options, "-l|--list -t|--test": ONLY_READS } },
  "bzip2|bunzip2|xz|unxz|zstd|unzstd": COMPRESSOR,
  "zcat|gzcat|bzcat|xzcat|zstdcat": { flags: "-f|--force -q|--quiet", operands: "read..." },
  unzip: {
    style: "ordered",
    flags: "-q -o -n -j -a -C -L",
    operands: "read text...",
    // It also takes options after the archive, where a second "-" cancels one.
    cases: { "-d": { adds: "unknown" }, "-x": "text", "-*": "unknown" },
    recursive: true,
    does: "write:.",
    options: { "-l -t -v -p -c -z -Z": { does: "read" }, "-1": {}, "-d=": "write" },
  },
  zipinfo: { flags: "-1 -2 -s -m -l -v -h -t -T -z", operands: "read text..." },
  zip: {
    flags: "-NUMBER -q|--quiet -v|--verbose -j|--junk-paths -u|--update -y|--symlinks -X",
    operands: "write read...",
    options: { "-r|--recurse-paths": { recursive: true, reaches: "links" } },
  },
};
