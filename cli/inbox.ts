import Table from "cli-table3";
import type { Command } from "commander";
import type { Escalation } from "../schemas/escalation.js";
import { shortened, visibleJson, visibleLine } from "../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "./connection.js";
import { jsonOption } from "./options.js";
import { escalations } from "./reviewing/lookup.js";
import { operationText, timeLeft } from "./reviewing/report-text.js";

function rowOf(escalation: Escalation): string[] {
  const { id, agent, status, action, operation, report, needs } = escalation;
  const what = action ? operationText(operation) : `asks: ${visibleLine(report.decision_required)}`;
  return [id, agent, shortened(what, 50), needs.join(", "), status === "pending" ? timeLeft(escalation) : status];
}

async function inbox(options: ConnectionOptions & { all?: boolean; json?: boolean }): Promise<void> {
  const rows: { due: string; cells: string[] }[] = [];
  for await (const escalation of escalations(connect(options, "reviewer"), options.all ? undefined : "pending")) {
    if (options.json) console.log(visibleJson(escalation));
    else rows.push({ due: escalation.expires_at, cells: rowOf(escalation) });
  }
  if (options.json) return;
  if (rows.length === 0) return void console.error("Nothing is waiting for you.");
  const table = new Table({
    head: ["Escalation", "Agent", "Wants", "Needs", "Time left"],
    style: { head: [], border: [], compact: true },
  });
  for (const { cells } of rows.sort((a, b) => a.due.localeCompare(b.due))) table.push(cells);
  console.log(table.toString());
  console.error("Read one with `escbus show ID`. The start of an id is enough.");
}

export function register(program: Command): void {
  withConnection(program.command("inbox"))
    .description("list the escalations that wait for you, most urgent first")
    .option("--all", "those that have ended too")
    .addOption(jsonOption())
    .action(inbox);
}
