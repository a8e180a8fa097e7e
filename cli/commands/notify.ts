import type { Command } from "commander";
import { notifierRoutes } from "../../schemas/routes/notifier.js";
import { UserError } from "../../schemas/user-error.js";
import { visibleLine } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";

export function register(program: Command): void {
  const notify = program.command("notify").description("check that reviewers can be reached");
  withConnection(notify.command("test"))
    .description("have the running bus send a reviewer a test message on every channel, webhooks included")
    .argument("<reviewer>", "a name under `reviewers` in the configuration")
    .addOption(jsonOption())
    .action(async (reviewer: string, options: ConnectionOptions & { json?: boolean }) => {
      const report = await connect(options, "operator").call(notifierRoutes.testNotifications, { body: { reviewer } });
      const { results, warnings } = report;
      const width = Math.max(...results.map(({ channel }) => channel.length));
      const lines = results.map(({ channel, result, detail }) =>
        visibleLine(`${channel.padEnd(width)}  ${result.padEnd(7)}  ${detail}`),
      );
      console.log(options.json ? JSON.stringify(report) : lines.join("\n"));
      for (const warning of warnings) console.error(`Warning: ${visibleLine(warning)}`);
      if (results.some(({ result }) => result === "failed")) process.exitCode = 1;
      else if (results.every(({ result }) => result === "skipped")) {
        throw new UserError(`No channel of the bus reaches ${reviewer}. Each result says what its channel lacks.`);
      }
    });
}
