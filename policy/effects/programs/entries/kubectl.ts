import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const SECRETS = { "secret|secrets|secret/*|secrets/*|secret.*|secrets.*|secret*,*|*,secret*": "secret" };
const OUTPUT = { "-o|--output=": { cases: { "*-file*|*templatefile*": "unknown" } } };
const CHOICE = "-A|--all-namespaces -l|--selector= --field-selector= --chunk-size= --no-headers";
const SENDS = open("send", {
  options: { "-f|--filename= -k|--kustomize=": "read", "--from-file= --from-env-file=": "unknown" },
});

function fetches(flags = "", more: ProgramEntry = {}): ProgramEntry {
  return plain(flags, "fetch", { options: OUTPUT, ...more });
}

export const KUBECTL: Programs = {
  kubectl: {
    help: "--help -h",
    shared: true,
    flags:
      "-n|--namespace= --context= --cluster= --user= --request-timeout= --as= --as-group= -v|--v= --warnings-as-errors",
    // Another settings file can name a program to run, and another server would get the token.
    options: { "--kubeconfig= -s|--server= --token=": "unknown" },
    commands: {
      get: fetches(
        `${CHOICE} -w|--watch --watch-only --output-watch-events --show-labels --show-kind -L|--label-columns= --sort-by=
        --ignore-not-found --template= --allow-missing-template-keys --show-managed-fields --server-print --subresource=`,
        {
          cases: SECRETS,
          options: { ...OUTPUT, "--raw=": { cases: { "*secret*": "secret", "*%*|*proxy*|*exec*": "unknown" } } },
        },
      ),
      describe: fetches(`${CHOICE} --show-events`, { cases: SECRETS }),
      logs: fetches(`-c|--container= --all-containers --all-pods -f|--follow -p|--previous --since= --since-time= --tail=
        --timestamps --prefix -l|--selector= --limit-bytes= --max-log-requests= --ignore-errors --pod-running-timeout=`),
      top: fetches(`${CHOICE} --containers --sort-by= --sum --use-protocol-buffers --show-capacity`),
      events: fetches(`${CHOICE} --for= --types= -w|--watch`),
      explain: fetches("--recursive --api-version="),
      "api-resources": fetches("--api-group= --namespaced --verbs= --sort-by= --no-headers --cached --categories="),
      "api-versions": fetches(),
      "cluster-info": { does: "fetch" },
      version: fetches("--client --short"),
      wait: fetches(`${CHOICE} --for= --timeout= --all`, { cases: SECRETS }),
      auth: {
        commands: { "can-i|whoami": fetches("-A|--all-namespaces --list --no-headers -q|--quiet --subresource=") },
      },
      rollout: {
        commands: {
          "status|history": fetches("--revision= --timeout= -w|--watch -l|--selector="),
          "restart|undo|pause|resume": SENDS,
        },
      },
      config: {
        commands: {
          view: { flags: "--minify --merge", options: { ...OUTPUT, "--raw --flatten": "secret" } },
          "current-context|get-contexts|get-clusters|get-users": plain("--no-headers -o|--output="),
          "use-context|use": plain("", "write"),
        },
      },
      plugin: { commands: { list: { flags: "--name-only" } } },
      "options|help|completion": plain(),
      create: { ...SENDS, cases: { token: "secret" } },
      ...Object.fromEntries(
        "apply delete diff edit patch replace scale autoscale label annotate set expose run exec attach debug drain cordon uncordon taint certificate port-forward proxy"
          .split(" ")
          .map((name) => [name, SENDS]),
      ),
      cp: open("send unknown"),
    },
  },
};
