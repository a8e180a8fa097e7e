import type { Command } from "commander";
import { wholeNumber } from "../options.js";

/** The MCP SDKs give up on a call after 60 s, unless their caller asks for more. */
const DEFAULT_WAIT_SECONDS = 50;
const MAX_WAIT_SECONDS = 7 * 24 * 60 * 60;

async function serve(
  command: string[],
  { wait, runWhenBusIsDown }: { wait: number; runWhenBusIsDown?: boolean },
): Promise<void> {
  // Other commands exit at once on a closed output. This one has proposals to withdraw and outcomes to report.
  process.stdout.removeAllListeners("error");
  if (command.length === 0) return (await import("./mcp/bus-tools.js")).serveBusTools(wait * 1000);
  process.exitCode = await (await import("./mcp/proxy.js")).runProxy(command, {
    waitMs: wait * 1000,
    runWhenBusIsDown,
  });
}

export function register(program: Command): void {
  program
    .command("mcp")
    .description("gate an MCP server's tool calls; with no server, offer the bus's own tools")
    .usage("[options] [-- server...]")
    .argument("[server...]", "the command that starts a stdio MCP server")
    .option(
      "--wait <seconds>",
      "how long a call waits for a reviewer",
      wholeNumber(0, MAX_WAIT_SECONDS),
      DEFAULT_WAIT_SECONDS,
    )
    .option("--run-when-bus-is-down", "for a team that only watches: pass calls on ungated if the bus gives no answer")
    .addHelpText(
      "after",
      "\nIt finds the bus by ESCBUS_URL, and acts as the agent whose key is in ESCBUS_KEY.\nWith a host's key in ESCBUS_HOST_KEY, it reports each result, so that a mandate can use origins.",
    )
    .action(serve);
}
