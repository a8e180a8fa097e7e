import { Argument, type Command, Option } from "commander";
import { DEFAULT_CALL_WAIT_SECONDS, DEFAULT_STOP_WAIT_SECONDS, MAX_HOOK_WAIT_SECONDS } from "../../sdk/hooks/waits.js";
import { withConnection } from "../connection.js";
import { wholeNumber } from "../options.js";
import { HOSTS } from "./hook/hosts.js";
import { install, uninstall } from "./hook/install.js";
import { parseIdentity } from "./key.js";

function secondsOption(flag: string, description: string, seconds: number): Option {
  return new Option(`${flag} <seconds>`, description).argParser(wholeNumber(0, MAX_HOOK_WAIT_SECONDS)).default(seconds);
}

function projectOption(): Option {
  return new Option("--project", "this folder's settings, instead of your own");
}

function hostArgument(): Argument {
  return new Argument("[host]", "the coding agent").choices(Object.keys(HOSTS)).default("claude-code");
}

function withBehaviour(command: Command): Command {
  return command
    .option("--keep-prompts", "leave what the mandate permits to the host's own permission prompts")
    .option("--run-when-bus-is-down", "give no decision, in place of a deny, when the bus does not answer");
}

export function register(program: Command): void {
  const hook = program.command("hook").description("put a coding agent's tool calls behind the bus");

  withBehaviour(withConnection(hook.command("install")))
    .description("add the hooks to the host's settings, and keep what is there")
    .addArgument(hostArgument())
    .option(
      "--host-as <host:name>",
      "instead of ESCBUS_HOST_KEY: make a host key, so that the gate knows origins",
      parseIdentity,
    )
    .addOption(projectOption())
    .addOption(secondsOption("--wait", "how long a call waits for a reviewer", DEFAULT_CALL_WAIT_SECONDS))
    .addOption(secondsOption("--stop-wait", "how long an idle session waits for one", DEFAULT_STOP_WAIT_SECONDS))
    .action(install);

  hook
    .command("uninstall")
    .description("take the hooks and their key out again")
    .addArgument(hostArgument())
    .addOption(projectOption())
    .action(uninstall);

  // These entries only supply the help text, because escbus.ts starts the hook without the parser.
  for (const [name, { title }] of Object.entries(HOSTS)) {
    withBehaviour(hook.command(name))
      .description(`answer one hook event of ${title} from standard input, within --wait and 3 s whatever fails`)
      .addOption(secondsOption("--wait", "how long to wait for a reviewer", DEFAULT_CALL_WAIT_SECONDS))
      .option("--url <url>", "the bus, instead of ESCBUS_URL")
      .option("--key-file <file>", "a file that holds the agent's key, instead of ESCBUS_KEY")
      .option("--host-key-file <file>", "a file that holds a host key, instead of ESCBUS_HOST_KEY");
  }
}
