import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const HELP = "--help -h --version -v";
const INSTALLS = open("install");
const SENDS = open("send");
/** A script gets `--help` as its own word, so it still runs. */
const RUNS = open("run", { help: "" });
/** With no operand, these list the scripts. */
const RUNS_SCRIPT: ProgramEntry = {
  named: true,
  style: "ordered",
  operands: "text...",
  cases: { "*": { adds: "run" } },
};
/** A package from git or a folder is built before it is described. */
const PACKAGES = { "*:*": "unknown", "@*": "text", "*/*|.*": "unknown" };
const VIEWS = plain("", "fetch", { cases: PACKAGES });
const CONFIG: ProgramEntry = {
  commands: { "get|list|ls": plain("-l", "read", { cases: { "*auth*|*token*|*passw*|*key*": "secret" } }) },
};

function executes(does: string): ProgramEntry {
  return {
    style: "ordered",
    flags: "-y|--yes --no|--no-install -q|--quiet -s|--silent -p|--package=",
    operands: "command...",
    does,
    options: { "-c|--call=": "line" },
  };
}

export const JAVASCRIPT: Programs = {
  npm: {
    help: HELP,
    shared: true,
    negations: true,
    flags: `--json -l|--long -p|--parseable -g|--global -a|--all --depth= --omit= --include= --prod|--production --dev --link
      -w|--workspace= --workspaces|-ws|--ws --include-workspace-root -s|--silent -q|--quiet --loglevel= --color=? --unicode
      --package-lock-only --location= --offline --prefer-offline --prefer-online --if-present --ignore-scripts --progress --install-links`,
    options: { "-C|--prefix=": "folder", "--registry=": "url" },
    commands: {
      "ls|list|la|ll": plain(),
      "explain|why": plain(),
      "root|prefix|bin|query|help|help-search": plain(),
      fund: { flags: "--which=" },
      sbom: { flags: "--sbom-format= --sbom-type=" },
      "view|info|show|v": VIEWS,
      outdated: plain("", "fetch"),
      "search|find|s|se": plain("--searchlimit= --searchopts= --searchexclude= --description", "fetch"),
      "ping|whoami": { does: "fetch" },
      audit: { flags: "--audit-level=", does: "fetch", commands: { signatures: { does: "fetch" }, fix: INSTALLS } },
      "config|c": CONFIG,
      get: CONFIG.commands?.["get|list|ls"] ?? {},
      pkg: { commands: { get: plain(), "set|delete|fix": plain("", "write:package.json") } },
      cache: { commands: { ls: plain() } },
      "dist-tag|dist-tags": { commands: { "ls|list": VIEWS, "add|rm": SENDS } },
      "owner|author": { commands: { "ls|list": VIEWS, "add|rm": SENDS } },
      version: { operands: "text", cases: { "*": { adds: "run change" } } },
      "run|run-script|rum|urn": RUNS_SCRIPT,
      "test|t|tst": RUNS,
      start: RUNS,
      "stop|restart|pack|rebuild": RUNS,
      "exec|x": executes("install run"),
      "install|i|add|in|ins|inst|insta|instal|isnt|isnta|isntal|isntall|ci|clean-install|install-test|it": INSTALLS,
      "update|up|upgrade|dedupe|link|ln|init|create": INSTALLS,
      "uninstall|remove|rm|r|un|unlink|prune": INSTALLS,
      publish: open("send run"),
      "unpublish|deprecate|access|star|unstar|team|org": SENDS,
      "token|login|adduser": open("secret send"),
    },
  },
  "npx|bunx|pnpx": executes("install run"),
  pnpm: {
    help: HELP,
    shared: true,
    flags: `--json --long --parseable -g|--global -r|--recursive --depth= -P|--prod|--production -D|--dev --no-optional
      -F|--filter= -w|--workspace-root -s|--silent --reporter= --color --no-color --only-projects --exclude-peers --if-present`,
    options: { "-C|--dir=": "folder", "--registry=": "url" },
    commands: {
      "list|ls|ll|la": plain(),
      "why|root|bin|help": plain(),
      licenses: { commands: { "list|ls": plain() } },
      store: { commands: { "path|status": {} } },
      "view|info|show": VIEWS,
      outdated: plain("--compatible --format= --no-table --sort-by=", "fetch"),
      audit: { flags: "--audit-level= --ignore-registry-errors", does: "fetch" },
      "search|whoami|ping": plain("", "fetch"),
      "config|c": CONFIG,
      "run|run-script": RUNS_SCRIPT,
      "test|t": RUNS,
      ...scripts(),
      exec: executes("run"),
      dlx: executes("install run"),
      "install|i|add|update|up|upgrade|remove|rm|uninstall|dedupe|prune|link|create|fetch|import|rebuild": INSTALLS,
      publish: open("send run"),
    },
  },
  yarn: {
    help: HELP,
    shared: true,
    flags: "--json -s|--silent --no-progress --non-interactive --offline --verbose --frozen-lockfile --immutable",
    options: { "--cwd=": "folder" },
    does: "install",
    commands: {
      list: plain("--depth= --pattern= --prod|--production"),
      "why|bin|versions|help": plain("-R|--recursive --peers"),
      licenses: { commands: { "list|ls": plain() } },
      workspaces: { commands: { "list|info": { flags: "-v -R|--recursive --no-private" }, "foreach|run": RUNS } },
      cache: { commands: { "dir|list": { flags: "--pattern=" } } },
      global: { commands: { "list|dir|bin": {}, add: INSTALLS } },
      info: { ...VIEWS, flags: "-A|--all -R|--recursive --name-only --dependents --manifest" },
      outdated: plain("", "fetch"),
      audit: { flags: "--level= --groups= --summary", does: "fetch" },
      npm: {
        commands: {
          "info|audit|whoami": { ...VIEWS, flags: "-A|--all -R|--recursive -f|--fields= --severity=" },
          publish: SENDS,
        },
      },
      // Unlike npm, its list of settings shows tokens.
      config: { does: "secret", commands: { get: CONFIG.commands?.["get|list|ls"] ?? {}, list: { does: "secret" } } },
      "run|workspace|node": RUNS,
      test: RUNS,
      ...scripts(),
      exec: executes("run"),
      dlx: executes("install run"),
      "install|add|upgrade|up|remove|dedupe|link|create": INSTALLS,
      publish: open("send run"),
    },
  },
  "node|nodejs|tsx|ts-node": open("run", {
    help: HELP,
    style: "ordered",
    operands: "run text...",
    options: {
      "-e|--eval= -p|--print=": { operands: "text..." },
      "--env-file=": "read",
      "-r|--require= --import= --loader= --experimental-loader= -C|--conditions= --input-type=": "text",
    },
  }),
  "bun|deno": open("run", { help: HELP, cases: { "install|i|add|x": "install", publish: { adds: "send" } } }),
  tsc: open("run", { help: HELP }),
  "jest|vitest|mocha|ava|playwright|cypress|eslint|prettier|biome|oxlint|stylelint|vite|webpack|esbuild|rollup|next|turbo|nx":
    open("run", { help: "--version" }),
};

/** The usual names of scripts, which pnpm and yarn run without the word `run`. */
function scripts(): Programs {
  const names = "start build dev lint format typecheck type-check check tsc jest vitest eslint prettier";
  return Object.fromEntries(names.split(" ").map((name) => [name, RUNS]));
}
