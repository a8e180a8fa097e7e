import type { Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const RUNS = open("run");
const INSTALLS = open("install");
const FEATURES = "-F|--features= --all-features --no-default-features";
const GO = { style: "words" } as const;
const GO_RUNS = open("run", GO);

export const TOOLCHAINS: Programs = {
  cargo: {
    help: "--help -h --version -V -vV --list",
    shared: true,
    flags: "-v|--verbose -q|--quiet --color= --locked --offline --frozen --explain=",
    options: { "--manifest-path=": "read", "--config= -Z=": "unknown" },
    commands: {
      tree: {
        flags: `${FEATURES} -p|--package= --workspace --exclude= -e|--edges= -i|--invert= --prune= --depth= --prefix=
          --no-dedupe -d|--duplicates --charset= -f|--format= --target=`,
      },
      metadata: { flags: `${FEATURES} --format-version= --no-deps --filter-platform=` },
      "locate-project": { flags: "--workspace --message-format=" },
      "pkgid|version|help|verify-project|read-manifest": plain("-p|--package="),
      "search|info": plain("--limit= --registry=", "fetch"),
      "build|b": RUNS,
      "check|c": RUNS,
      "test|t": RUNS,
      "run|r": RUNS,
      clippy: RUNS,
      fmt: RUNS,
      "bench|doc|d|fix|nextest|rustc|package|clean|new|init": RUNS,
      "install|add|remove|rm|update|fetch|vendor|generate-lockfile|uninstall": INSTALLS,
      publish: open("send run"),
      "yank|owner|login": open("send"),
    },
  },
  rustup: { commands: { show: plain(), which: plain(), "install|update|default": INSTALLS } },
  go: {
    ...GO,
    options: { "-C=": "folder" },
    commands: {
      version: { ...GO, flags: "-m -v -json", operands: "read..." },
      env: { ...GO, flags: "-json -changed", operands: "text...", options: { "-w -u": "unknown" } },
      list: {
        ...GO,
        flags: "-f= -json=? -m -deps -e -find -test -tags= -retracted",
        operands: "text...",
        options: { "-u -versions": "fetch", "-mod=": { cases: { "readonly|vendor": "text", "*": "install" } } },
      },
      doc: plain("-all -c -cmd -short -src -u", "read", GO),
      help: plain(),
      mod: {
        commands: {
          "graph|verify|why": plain("-m -vendor -go=", "read", GO),
          edit: open("unknown", GO),
          "tidy|download|vendor|init": open("install", GO),
        },
      },
      build: GO_RUNS,
      test: GO_RUNS,
      vet: GO_RUNS,
      run: open("run", { ...GO, cases: { "*@*": "install" } }),
      "generate|fmt|fix|tool|clean|work": GO_RUNS,
      "get|install": open("install", GO),
    },
  },
  gofmt: {
    ...GO,
    flags: "-l -d -e -s -r=",
    recursive: true,
    skips: "hidden",
    operands: "read...",
    cases: { "*": { adds: "include:*.go" } },
    options: { "-w": { files: "edit" } },
  },
  // Even with -n, make runs the shell commands that a makefile's variables hold.
  "make|gmake": open("run", {
    help: "--help -h --version -v",
    options: { "-C|--directory=": "folder", "-f|--file|--makefile=": "run" },
  }),
  shellcheck: {
    flags:
      "-a|--check-sourced -C|--color=? -e|--exclude= -i|--include= -f|--format= -o|--enable= -s|--shell= -S|--severity= -x --norc",
    operands: "read...",
  },
  "ruby|perl|php|lua|Rscript": open("run", {
    help: "--help --version -v",
    style: "ordered",
    operands: "run text...",
    options: { "-e|-E|-r=": { operands: "text..." } },
  }),
  "java|javac": open("run", { help: "--help --version -version" }),
  "gcc|g++|cc|c++|clang|clang++|rustc|rustfmt|cmake|ctest|ninja|just|task|bazel|mvn|gradle|dotnet|swift|mix|rake|rspec|rubocop|phpunit|golangci-lint|staticcheck":
    open("run", { help: "--version", cases: { "deploy|publish|push": { adds: "send" } } }),
  "gem|bundle|composer": {
    commands: {
      "list|show": plain(),
      exec: { style: "ordered", operands: "command...", does: "run" },
      "install|add|update|require": INSTALLS,
      push: open("send"),
    },
  },
};
