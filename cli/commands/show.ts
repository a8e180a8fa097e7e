import type { Command } from "commander";
import { visibleJson } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { findEscalation } from "../reviewing/lookup.js";
import { reportText } from "../reviewing/report-text.js";

export function register(program: Command): void {
  withConnection(program.command("show"))
    .description("print an escalation's whole report")
    .argument("<id>", "the escalation's id, or its start")
    .addOption(jsonOption())
    .action(async (id: string, options: ConnectionOptions & { json?: boolean }) => {
      const escalation = await findEscalation(connect(options, "reviewer"), id);
      console.log(options.json ? visibleJson(escalation) : reportText(escalation));
    });
}
