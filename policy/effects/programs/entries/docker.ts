import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const LISTING = "-a|--all -f|--filter= --format= --no-trunc -q|--quiet";
const LIST = plain(`${LISTING} -n|--last= -l|--latest -s|--size --digests --tree`);
const INSPECT = plain("-f|--format= -s|--size --type= -v|--verbose --pretty --platform=");
const LOG_FLAGS = "-f|--follow --since= --until= -n|--tail= -t|--timestamps --details";
const HISTORY = plain("--format= -H|--human --no-trunc -q|--quiet --platform=");
const INFO = plain("-f|--format=");
const EVENTS = plain("-f|--filter= --format= --since= --until=");
/** A container can be given any folder of the machine, with the rights of root. */
const RUNS = open("run");
const BUILDS = open("install run", {
  options: { "--push": "send", "-o|--output=": { cases: { "*registry*|*push*": { adds: "send" } } } },
});
const CHANGES = open("unknown");
const REMOVES = plain("-f|--force -a|--all -v|--volumes --filter=", "delete discard");
const STOPS = plain("-t|--time|--timeout= -s|--signal=", "write");

const CONTAINERS: Programs = {
  logs: plain(LOG_FLAGS),
  inspect: INSPECT,
  "port|diff": plain(),
  // The words after the container go to ps, where e shows the environment.
  top: { operands: "text" },
  stats: plain("-a|--all --format= --no-stream --no-trunc"),
  run: open("install run"),
  exec: RUNS,
  "create|start|restart|attach": RUNS,
  "stop|kill|pause|unpause|rename": STOPS,
  rm: REMOVES,
  "cp|export|commit": CHANGES,
};
const IMAGES: Programs = {
  history: HISTORY,
  build: BUILDS,
  pull: open("install"),
  push: open("send"),
  tag: plain("", "write"),
  "save|load|import": CHANGES,
};
const OBJECTS: ProgramEntry = {
  commands: { "ls|list": LIST, inspect: INSPECT, "rm|remove|prune": REMOVES, "create|connect|disconnect": CHANGES },
};
const COMPOSE: ProgramEntry = {
  flags: "-p|--project-name= --profile= --ansi= --progress=",
  options: { "-f|--file= --env-file=": "read", "--project-directory=": "list" },
  commands: {
    "ps|ls|images|top|port|version|stats|events": plain(
      "-a|--all --filter= --format= --no-trunc -q|--quiet --services --status= --short --index= --protocol= --no-stream --json",
    ),
    logs: plain(`${LOG_FLAGS} --no-color --no-log-prefix --index=`),
    // The full form shows the values that it took from `.env`.
    config: plain("--format=", "secret", {
      options: { "--services --volumes --profiles --images --networks -q|--quiet": { does: "read" } },
    }),
    up: open("install run"),
    build: BUILDS,
    run: open("install run"),
    exec: RUNS,
    "start|restart|create": RUNS,
    "stop|kill|pause|unpause": STOPS,
    "down|rm": plain("--remove-orphans -t|--timeout= -f|--force -s|--stop --rmi=", "delete", {
      options: { "-v|--volumes": "discard" },
    }),
    pull: open("install"),
    push: open("send"),
  },
};

export const DOCKER: Programs = {
  "docker|podman": {
    help: "--help -h --version -v",
    flags: "-D|--debug -l|--log-level=",
    options: { "-c|--context=": { adds: "fetch" }, "-H|--host= --config=": "unknown" },
    commands: {
      ...CONTAINERS,
      ...IMAGES,
      ps: LIST,
      images: LIST,
      rmi: REMOVES,
      "info|version|help": INFO,
      events: EVENTS,
      search: plain("-f|--filter= --format= --limit= --no-trunc", "fetch"),
      "login|logout": open("send"),
      container: { commands: { ...CONTAINERS, "ls|list|ps": LIST, prune: REMOVES } },
      image: { commands: { ...OBJECTS.commands, ...IMAGES } },
      volume: OBJECTS,
      network: OBJECTS,
      "plugin|node|service|stack": { commands: { "ls|list|ps": LIST, inspect: INSPECT } },
      context: { commands: { "ls|list": LIST, "inspect|show": INSPECT } },
      system: { commands: { df: plain("--format= -v|--verbose"), info: INFO, events: EVENTS, prune: REMOVES } },
      manifest: { commands: { inspect: plain("-v|--verbose --insecure", "fetch") } },
      "buildx|builder": {
        commands: {
          "ls|du|version|inspect": plain("--format= --no-trunc --verbose"),
          imagetools: { commands: { inspect: plain("--format= --raw", "fetch") } },
          "build|bake": BUILDS,
          prune: REMOVES,
        },
      },
      compose: COMPOSE,
    },
  },
  "docker-compose": COMPOSE,
};
