import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const HELP = "--help -h --version -V";
const INSTALLS = open("install");
const OUTDATED = { "-o|--outdated -u|--uptodate": "fetch", "-i|--index-url= --extra-index-url=": "url" };
const PIP_LOOKS: Programs = {
  list: {
    flags: `-e|--editable -l|--local --user --pre --format= --not-required --exclude-editable --include-editable --exclude=
      --strict --system`,
    options: { ...OUTDATED, "--path=": "list" },
  },
  show: plain("-f|--files --system"),
  freeze: {
    flags: "-l|--local --user --all --exclude-editable --exclude= --strict --system",
    options: { "-r|--requirement=": "read", "--path=": "list" },
  },
  check: { flags: "--system" },
};
const UV_TREE = `-d|--depth= --prune= --package= --no-dedupe --invert --universal --no-dev --only-dev --group= --all-groups
  --show-version-specifiers --show-sizes --system --python-version= --python-platform=
  --no-group= --only-group= --no-default-groups --no-build --no-sources`;

/** A formatter, which rewrites its operands unless it is told only to report. */
function formats(flags: string, reports: string): ProgramEntry {
  return {
    flags,
    recursive: true,
    skips: "hidden ignored",
    operands: "read...",
    otherwise: "read:.",
    does: "run",
    options: { [reports]: { does: "read" } },
  };
}

export const PYTHON: Programs = {
  "python|python3|python2|pypy3|python3.9|python3.10|python3.11|python3.12|python3.13|python3.14": open("run", {
    help: HELP,
    style: "ordered",
    operands: "run text...",
    options: {
      "-c=": { last: true, operands: "text..." },
      "-m=": {
        last: true,
        named: true,
        operands: "text...",
        cases: { "pip|ensurepip": "install", twine: { adds: "send" } },
      },
      "-W= -X=": "text",
    },
  }),
  "pip|pip3": {
    help: HELP,
    shared: true,
    flags: `-v|--verbose -q|--quiet --no-color --disable-pip-version-check --isolated --no-input --no-cache-dir
      --require-virtualenv --timeout= --retries= --no-python-version-warning --exists-action= --trusted-host=`,
    commands: {
      ...PIP_LOOKS,
      inspect: { flags: "--local --user", options: { "--path=": "list" } },
      "debug|help": plain(),
      hash: { flags: "-a|--algorithm=", operands: "read..." },
      index: { commands: { versions: plain("--pre --json", "fetch", { options: OUTDATED }) } },
      cache: { commands: { "dir|info|list": plain("--format=") } },
      config: { flags: "--user --global --site", commands: { "list|get|debug": plain("--user --global --site") } },
      install: INSTALLS,
      "download|wheel|uninstall": INSTALLS,
    },
  },
  uv: {
    help: HELP,
    shared: true,
    flags:
      "-q|--quiet -v|--verbose --color= --offline -n|--no-cache --no-progress --no-config --frozen --locked --managed-python --no-managed-python --no-python-downloads",
    options: { "--directory=": "folder", "--project=": "list", "-p|--python=": { cases: { "*/*": "run" } } },
    commands: {
      pip: {
        commands: {
          ...PIP_LOOKS,
          tree: { flags: UV_TREE, options: { "--outdated": "fetch" } },
          "install|sync|uninstall|compile": INSTALLS,
        },
      },
      // Unless the lock file is taken as it is, these may build packages in order to bring it up to date.
      tree: {
        flags: UV_TREE,
        does: "install",
        options: { "--frozen --locked": { does: "read" }, "--outdated": "fetch" },
      },
      export: {
        flags: "--format= --no-hashes --no-dev --all-extras --extra= --no-header --no-emit-project",
        does: "install",
        options: { "--frozen --locked": { does: "read" }, "-o|--output-file=": "write" },
      },
      python: {
        commands: {
          "list|find|dir": plain(
            "--only-installed --only-downloads --all-versions --all-platforms --show-urls --all-arches --output-format= --system --bin",
            "read",
            {
              cases: { "*/*": "run" },
            },
          ),
          install: INSTALLS,
        },
      },
      tool: {
        commands: {
          "list|dir": { flags: "--show-paths --show-version-specifiers --bin" },
          "install|run|upgrade": INSTALLS,
        },
      },
      cache: { commands: { "dir|size": {} } },
      self: { commands: { version: { flags: "--short" } } },
      version: { flags: "--short --output-format=" },
      help: plain(),
      auth: open("secret unknown"),
      run: {
        style: "ordered",
        flags: "--no-sync --no-project --isolated --active --extra= --all-extras --group= --dev --no-dev --package=",
        operands: "command...",
        does: "run",
        options: {
          "--with=": "install",
          "--env-file=": "read",
          "-m|--module": { operands: "text...", named: true },
          "--script": { operands: "run text..." },
        },
      },
      "sync|add|remove|lock|venv|init": INSTALLS,
      build: open("run"),
      publish: open("send"),
    },
  },
  "uvx|pipx": open("install run"),
  "poetry|pdm|pipenv|hatch": {
    commands: {
      show: plain("-t|--tree --all"),
      run: { style: "ordered", operands: "command...", does: "run" },
      "install|add|remove|update|lock|sync": INSTALLS,
      publish: open("send"),
    },
  },
  twine: open("send"),
  ruff: {
    help: HELP,
    commands: {
      check: {
        ...formats("", ""),
        // Its settings can turn fixing on, so only an explicit option makes it a look.
        flags: `--select= --ignore= --extend-select= --output-format= --statistics -q|--quiet -n|--no-cache --preview --exclude=
          --line-length= --target-version= -e|--exit-zero --unsafe-fixes --show-fixes`,
        options: {
          "--no-fix --diff --show-files --show-settings": { does: "read" },
          "--fix --fix-only --add-noqa": "run",
        },
      },
      format: formats("-q|--quiet -n|--no-cache --preview --line-length= --exclude=", "--check --diff"),
      "rule|linter|config|version": plain("--all --output-format="),
    },
  },
  black: formats("-q|--quiet -v|--verbose -l|--line-length= -t|--target-version= -S --color --fast", "--check --diff"),
  isort: formats("-q|--quiet --profile= -l|--line-length=", "-c|--check|--check-only --diff"),
  // These load the project's plugins even to print their help.
  "pytest|py.test|tox|nox|mypy|ty|pyright|pylint|flake8|coverage|pre-commit|bandit": open("run", { help: "--version" }),
};
