import { type Command, Option } from "commander";
import { DEFAULT_CALL_WAIT_SECONDS, DEFAULT_STOP_WAIT_SECONDS, MAX_HOOK_WAIT_SECONDS } from "../../sdk/hooks/waits.js";
import { withConnection } from "../connection.js";
import { wholeNumber } from "../options.js";
import { install, uninstall } from "./hook/install.js";

function secondsOption(flag: string, description: string, seconds: number): Option {
  return new Option(`${flag} <seconds>`, description).argParser(wholeNumber(0, MAX_HOOK_WAIT_SECONDS)).default(seconds);
}

function projectOption(): Option {
  return new Option("--project", "this folder's .claude/settings.local.json, instead of your own settings");
}

export function register(program: Command): void {
  const hook = program.command("hook").description("put Claude Code's tool calls behind the bus");

  withConnection(hook.command("install"))
    .description("add the hooks to Claude Code's settings, and keep what is there")
    .addOption(projectOption())
    .addOption(secondsOption("--wait", "how long a call waits for a reviewer", DEFAULT_CALL_WAIT_SECONDS))
    .addOption(secondsOption("--stop-wait", "how long an idle session waits for one", DEFAULT_STOP_WAIT_SECONDS))
    .action(install);

  hook
    .command("uninstall")
    .description("take the hooks and their key out again")
    .addOption(projectOption())
    .action(uninstall);

  // This entry only supplies the help text, because escbus.ts starts the hook without the parser.
  hook
    .command("claude-code")
    .description("answer one hook event from standard input, within --wait and 3 s whatever fails")
    .addOption(secondsOption("--wait", "how long to wait for a reviewer", DEFAULT_CALL_WAIT_SECONDS))
    .option("--url <url>", "the bus, instead of ESCBUS_URL")
    .option("--key-file <file>", "a file that holds the agent's key, instead of ESCBUS_KEY");
}
