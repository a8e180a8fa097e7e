import type { Programs } from "../../../../schemas/programs.js";
import { looks, open, plain } from "./shapes.js";

const PROCESS_CHOICE = `-f|--full -x|--exact -n|--newest -o|--oldest -i|--ignore-case -u|--euid= -U|--uid= -P|--parent=
  -g|--pgroup= -G|--group= -s|--session= -t|--terminal= -c|--count`;
const COLUMNS = { cases: { "*env*": "secret" } };

/** Programs that report on the machine, or change its state. */
export const SYSTEM: Programs = {
  date: {
    style: "getopt",
    flags:
      "-d|--date= --debug -I|--iso-8601=? --resolution -R|--rfc-email|--rfc-2822 --rfc-3339= -u|--utc|--universal -v= -j",
    operands: "text...",
    cases: { "+*": "text", "*": { adds: "write" } },
    options: { "-s|--set=": { adds: "write" }, "-f|--file=": "read", "-r|--reference=": "list" },
  },
  uname: looks(
    `-a|--all -s|--kernel-name -n|--nodename -r|--kernel-release -v|--kernel-version -m|--machine -p|--processor
    -i|--hardware-platform -o|--operating-system`,
    "text...",
  ),
  id: looks("-a -Z|--context -g|--group -G|--groups -n|--name -r|--real -u|--user -z|--zero", "text..."),
  "whoami|logname|hostid|groups|arch|uuidgen": plain(),
  users: { operands: "read" },
  who: looks(
    `-a|--all -b|--boot -d|--dead -H|--heading --ips -l|--login --lookup -m -p|--process -q|--count -r|--runlevel
    -s|--short -t|--time -T|-w|--mesg|--message|--writable -u|--users`,
  ),
  pinky: plain("-l -b -h -p -s -f -w -i -q"),
  w: plain("-h|--no-header -s|--short -f|--from -i|--ip-addr -u"),
  tty: looks("-s|--silent|--quiet", "text..."),
  stty: { flags: "-a|--all -g|--save", operands: "text...", cases: { "size|speed": "text", "*": { adds: "write" } } },
  nproc: looks("--all --ignore=", "text..."),
  uptime: plain("-p|--pretty -s|--since"),
  hostname: {
    flags: "-a|--alias -A|--all-fqdns -d|--domain -f|--fqdn|--long -i|--ip-address -I|--all-ip-addresses -s|--short",
  },
  free: plain(
    "-b|--bytes -k|--kibi -m|--mebi -g|--gibi -h|--human --si -l|--lohi -t|--total -s|--seconds= -c|--count= -w|--wide",
  ),
  "cal|ncal": plain("-1 -3 -h -j -m -y -w -A= -B="),
  locale: plain("-a|--all-locales -m|--charmaps -c -k -v"),
  getconf: plain("-a"),
  lscpu: plain("-a|--all -b|--online -e|--extended=? -p|--parse=? -J|--json -C|--caches=?"),
  lsblk: plain("-a|--all -b|--bytes -d|--nodeps -f|--fs -J|--json -l|--list -n|--noheadings -o|--output= -p|--paths"),
  lsb_release: plain("-a|--all -i|--id -d|--description -r|--release -c|--codename -s|--short"),
  sw_vers: plain("-productName -productVersion -buildVersion"),
  vmstat: plain("-a -s -d -w -t -S="),
  ps: {
    // Linux reads a bundle with x as BSD options, where e shows each process's environment.
    flags: `-ax -aux -axww -auxww -auxf -A|-e -a -d -N|--deselect -f -F -l -j -H -L -T -M -m -r -c -w -y -C= -G|--Group= -g|--group=
      -p|--pid= --ppid= -q|--quick-pid= -s|--sid= -t|--tty= -U|--User= --forest --headers --no-headers|--no-heading
      --sort= --cols|--columns|--width= --rows|--lines= --cumulative`,
    operands: "text...",
    cases: { "*env*": "secret", "pid,*|ppid,*|user,*|%*": "text", "*e*": "secret" },
    options: {
      "-E": "secret",
      "-o|--format= -O= -axo=": COLUMNS,
      "-u|--user=": { cases: { "*x*e*|*e*x*": "secret" } },
    },
  },
  pgrep: plain(`${PROCESS_CHOICE} -l|--list-name -a|--list-full -d|--delimiter= -v|--inverse`),
  pidof: plain("-s -x -q -o="),
  pstree: plain("-a -A -c -g -h -l -n -p -s -t -T -u -U"),
  top: plain("-b -c -H -i -n= -d= -p= -u= -o= -l= -w=?"),
  lsof: plain("-a -n -P -t -l -w -U -i=? -s=? -p= -c= -u= -d="),
  ss: plain(
    "-a|--all -l|--listening -n|--numeric -p|--processes -t|--tcp -u|--udp -x|--unix -s|--summary -4 -6 -e -i -m -o -H",
  ),
  netstat: plain(
    "-a|--all -l|--listening -n|--numeric -p|--program -t|--tcp -u|--udp -r|--route -s|--statistics -i -v -e -4 -6",
  ),
  "kill|pkill|killall": { style: "text", operands: "text...", does: "write" },
  man: {
    flags: "-a|--all -f|--whatis -k|--apropos -w|--where|--path -s|-S|--sections=",
    operands: "text...",
    cases: { "*/*": "read" },
  },
  "apropos|whatis": plain("-a -e -l -r -w -s="),
  systemctl: {
    shared: true,
    flags: "--user --no-pager -a|--all -l|--full -q|--quiet --failed -t|--type= --state= -n|--lines= --no-legend",
    commands: { "status|is-active|is-enabled|is-failed|list-units|list-unit-files|list-timers": plain() },
  },
  "apt|apt-get|brew|dnf|yum|apk": {
    flags: "-y|--yes -q -qq",
    commands: {
      "install|add|upgrade|reinstall": open("install"),
      "list|search|show|info": plain("--installed --upgradable --versions"),
    },
  },
  "mount|umount|mkfs|fdisk|shutdown|reboot|crontab|at|launchctl": open("unknown"),
};
