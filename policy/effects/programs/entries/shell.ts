import type { Programs } from "../../../../schemas/programs.js";
import { looks, open, plain, wraps } from "./shapes.js";

/** Shells, their builtins, and the programs that start another. */
export const SHELL: Programs = {
  "sh|bash|dash|zsh|ksh": {
    style: "ordered",
    flags: "-e -u -x -v -f -l|--login --norc --noprofile --posix",
    operands: "run text...",
    // With no script the shell runs its input, and with one the bare effect adds nothing.
    cases: { "+*": "unknown" },
    does: "run",
    options: {
      "-c": { operands: "line text...", does: "" },
      // Other settings change how the line is read, as `keyword` does by taking arguments for assignments.
      "-o=": { value: "unknown", cases: { "pipefail|errexit|nounset|xtrace": "text" } },
    },
  },
  "source|.": { style: "text", operands: "run text...", help: "" },
  eval: { style: "text", operands: "line...", help: "" },
  exec: wraps(""),
  builtin: wraps(""),
  command: wraps("-p", { options: { "-v -V": { operands: "text..." } } }),
  // Bash evaluates an array's subscript in the name after -v, which can run a command.
  "test|[": { style: "text", operands: "text...", cases: { "-v": "unknown" } },
  printf: { style: "ordered", operands: "text..." },
  pwd: looks("-L|--logical -P|--physical", "text..."),
  type: plain("-a -f -p -P -t"),
  which: plain("-a|--all -s"),
  whereis: plain("-b -m -s -u -l"),
  "exit|return|break|continue|shift|wait|clear|times|dirs": plain(),
  jobs: plain("-l -n -p -r -s"),
  "alias|umask|history": { flags: "-p -S" },
  hash: plain("-r -l -t"),
  ulimit: { flags: "-a -H -S -c -d -f -l -m -n -s -t -u -v" },
  help: plain("-d -m -s"),
  env: wraps("-i|--ignore-environment -0|--null -u|--unset= -v|--debug", {
    operands: "env-command...",
    otherwise: "secret",
    options: { "-C|--chdir=": "folder" },
  }),
  printenv: { flags: "-0|--null", operands: "variable...", otherwise: "secret" },
  xargs: wraps(
    `-0|--null -d|--delimiter= -E= -e|--eof=? -I= -J= -i|--replace=? -L= -l|--max-lines=? -n|--max-args= -o|--open-tty
    -P|--max-procs= -p|--interactive -r|--no-run-if-empty -R= -S= -s|--max-chars= --show-limits -t|--verbose -x|--exit`,
    { operands: "xargs-command...", options: { "-a|--arg-file=": "read" } },
  ),
  "timeout|gtimeout": wraps("-p|--preserve-status -f|--foreground -k|--kill-after= -s|--signal= -v|--verbose", {
    operands: "text command...",
  }),
  nice: wraps("-NUMBER -n|--adjustment="),
  ionice: wraps("-c|--class= -n|--classdata= -t|--ignore"),
  nohup: wraps("", { does: "write:nohup.out" }),
  setsid: wraps("-c|--ctty -f|--fork -w|--wait"),
  stdbuf: wraps("-i|--input= -o|--output= -e|--error="),
  time: wraps("-p|--portability -v|--verbose -l -f|--format= -a|--append -q|--quiet", {
    options: { "-o|--output=": "write" },
  }),
  watch: wraps(
    `-b|--beep -c|--color -d|--differences=? -e|--errexit -g|--chgexit -n|--interval= -p|--precise -t|--no-title
    -w|--no-wrap`,
    { operands: "line...", options: { "-x|--exec": { operands: "command..." } } },
  ),
  // Another user's rights reach files that no path in the command names.
  "sudo|doas": wraps("-E --preserve-env=? -H|--set-home -n|--non-interactive -S|--stdin -u|--user= -g|--group= -k -b", {
    does: "unknown",
  }),
  chroot: wraps("--userspec= --groups= --skip-chdir", { operands: "text command...", does: "unknown" }),
  // These can start any command. Having an entry keeps a standing approval from being offered for them.
  "su|runcon|pkexec|nsenter|unshare|busybox|trap|flock|parallel|strace|script|expect|tmux|screen": open("unknown"),
  "fish|csh|tcsh|pwsh|powershell|osascript": open("unknown"),
};
