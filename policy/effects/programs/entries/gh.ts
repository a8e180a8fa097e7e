import type { ProgramEntry, Programs } from "../../../../schemas/programs.js";
import { open, plain } from "./shapes.js";

const OUTPUT = { "-q|--jq=": "jq-filter" };

function views(flags = ""): ProgramEntry {
  return plain(`--json= -t|--template= -w|--web -L|--limit= ${flags}`, "fetch", { options: OUTPUT });
}

const SENDS = open("send", { options: { "-F|--body-file|--notes-file= --env-file=": "read" } });
const UPLOADS = open("send", { operands: "text read...", options: { "-F|--notes-file=": "read" } });
const DOWNLOADS = open("unknown fetch");
const LIST_FILTERS = "-a|--assignee= -A|--author= --app= -l|--label= -S|--search= -s|--state=";
const SEARCH =
  views(`--owner= --repo= --language= --sort= --order= --match= --visibility= --archived --created= --updated=
  --closed= --state= --label= --author= --assignee= --mentions= --involves= --commenter= --comments= --milestone=
  --no-assignee --no-label --no-milestone --locked --include-prs --app= --reactions= --interactions= --project=
  --draft --merged --merged-at= --review= --review-requested= --reviewed-by= --checks= -B|--base= -H|--head= --stars=
  --forks= --topic= --license= --size= --followers= --include-forks= --good-first-issues= --help-wanted-issues=
  --number-topics= --extension= --filename= --hash= --author-date= --author-email= --author-name= --committer=
  --committer-date= --committer-email= --committer-name= --merge --parent= --tree= --team-mentions= --no-project`);
const SETTINGS = "-e|--env= -o|--org= -a|--app= -u|--user";

export const GH: Programs = {
  gh: {
    help: "--help -h --version",
    shared: true,
    // A third part names another host, to which the token would go.
    options: { "-R|--repo=": { cases: { "github.com/*|https://github.com/*": "text", "*/*/*|*:*": "unknown" } } },
    commands: {
      pr: {
        commands: {
          "list|ls": views(`${LIST_FILTERS} -B|--base= -H|--head= -d|--draft`),
          view: views("-c|--comments"),
          status: views("-c|--conflict-status"),
          checks: views("--watch --fail-fast --required -i|--interval="),
          diff: views("--color= --name-only --patch -e|--exclude="),
          "checkout|co": plain("-b|--branch= --detach", "fetch change", { options: { "-f|--force": "discard" } }),
          ...sending("create|new merge close reopen edit comment review ready lock unlock update-branch revert"),
        },
      },
      issue: {
        commands: {
          "list|ls": views(`${LIST_FILTERS} --mention= -m|--milestone= --type=`),
          view: views("-c|--comments"),
          status: views(),
          ...sending("create|new close reopen edit comment delete transfer pin unpin lock unlock develop"),
        },
      },
      repo: {
        commands: {
          "list|ls": views("--archived --no-archived --fork --source -l|--language= --topic= --visibility="),
          view: views("-b|--branch="),
          "gitignore|license|deploy-key|autolink": { commands: { "list|ls|view": views() } },
          clone: { operands: "text write", does: "fetch change" },
          ...sending("create|new delete edit fork rename archive unarchive sync"),
        },
      },
      run: {
        commands: {
          "list|ls": views(
            "-a|--all -b|--branch= -c|--commit= --created= -e|--event= -s|--status= -u|--user= -w|--workflow=",
          ),
          view: views("-a|--attempt= --exit-status -j|--job= --log --log-failed -v|--verbose"),
          watch: views("--exit-status --compact -i|--interval="),
          download: DOWNLOADS,
          ...sending("rerun cancel delete"),
        },
      },
      workflow: {
        commands: {
          "list|ls": views("-a|--all"),
          view: views("-r|--ref= -y|--yaml"),
          ...sending("run enable disable"),
        },
      },
      release: {
        commands: {
          "list|ls": views("--exclude-drafts --exclude-pre-releases -O|--order="),
          view: views(),
          download: DOWNLOADS,
          "create|new": UPLOADS,
          upload: UPLOADS,
          ...sending("edit delete delete-asset"),
        },
      },
      gist: {
        commands: {
          "list|ls": views("--public --secret --filter= --include-content"),
          view: views("-f|--filename= --files -r|--raw"),
          "create|new": open("send", { operands: "read..." }),
          ...sending("delete rename"),
        },
      },
      label: {
        commands: { "list|ls": views("-S|--search= --sort= --order="), ...sending("create edit delete clone") },
      },
      cache: { commands: { "list|ls": views("-k|--key= -r|--ref= -S|--sort= -O|--order="), ...sending("delete") } },
      secret: { commands: { "list|ls": views(SETTINGS), ...sending("set delete|remove") } },
      variable: { commands: { "list|ls|get": views(SETTINGS), ...sending("set delete|remove") } },
      "ruleset|rs": { commands: { "list|ls|view|check": views("-o|--org= -p|--parents --default") } },
      project: { commands: { "list|ls|view|item-list|field-list": views("--owner= --closed --format=") } },
      "org|ssh-key|gpg-key|codespace": { commands: { "list|ls": views() } },
      search: { commands: { "repos|issues|prs|code|commits": SEARCH } },
      status: plain("-e|--exclude= -o|--org=", "fetch"),
      browse: plain(
        "-n|--no-browser -b|--branch= -c|--commit=? -s|--settings -w|--wiki -p|--projects -r|--releases",
        "fetch",
      ),
      api: {
        flags: "--paginate --slurp -i|--include --silent -t|--template= --cache= -p|--preview=",
        operands: "text...",
        cases: { "https://api.github.com/*": "text", "*://*": "unknown" },
        does: "fetch",
        options: {
          ...OUTPUT,
          "-X|--method=": { cases: { "GET|HEAD": "text", "*": { adds: "send" } } },
          "-H|--header=": { cases: { "*method*:*": { adds: "send" } } },
          "-f|--raw-field= -F|--field=": "gh-field",
          "--input=": { value: "read", adds: "send" },
          "--hostname=": "fetch",
        },
      },
      auth: {
        commands: {
          status: plain("-a|--active -h|--hostname=", "fetch", { options: { "-t|--show-token": "secret" } }),
          "token|git-credential": open("secret"),
        },
      },
      config: { commands: { "get|list|ls": plain("-h|--host=", "read", { cases: { "*token*": "secret" } }) } },
      alias: { commands: { "list|ls": {} } },
      "extension|extensions|ext": { commands: { "list|ls": {}, search: SEARCH, "install|upgrade": open("install") } },
      "version|help": plain(),
      completion: plain("-s|--shell="),
    },
  },
};

function sending(names: string): Programs {
  return Object.fromEntries(names.split(" ").map((name) => [name, SENDS]));
}
