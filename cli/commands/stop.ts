import { existsSync } from "node:fs";
import type { Command } from "commander";
import { stopRoutes } from "../../schemas/routes/stops.js";
import { UserError } from "../../schemas/user-error.js";
import { visible, visibleJson } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { fetchStops, onePattern, stopLines } from "./stop/list.js";

interface Options extends ConnectionOptions {
  reason?: string;
  list?: boolean;
  json?: boolean;
}

async function list(options: Options): Promise<void> {
  const stops = await fetchStops(connect(options, "operator"));
  console.log(options.json ? visibleJson({ items: stops }) : stopLines(stops) || "No stop is on.");
}

async function stop(given: string[], options: Options): Promise<void> {
  const agents = onePattern(given);
  const { reason } = options;
  if (options.list && agents === undefined && reason === undefined) return list(options);
  if (options.list) throw new UserError("--list stops nobody: give it alone, or leave it out.");
  if (agents === undefined || reason === undefined) {
    throw new UserError(`Nobody was stopped. Say which agents and why: escbus stop 'pay-*' --reason "Paying twice"`);
  }
  const set = await connect(options, "operator").call(stopRoutes.setStop, { body: { agents, reason } });
  const text = `Stopped ${set.agents}. Nothing of theirs is permitted or redeemed until: escbus resume '${set.agents}'`;
  console.log(options.json ? visibleJson(set) : visible(text));
  if (existsSync(agents)) {
    console.error(`${set.agents} is also a file here. If you typed a *, the shell replaced it: put it in quotes.`);
  }
}

export function register(program: Command): void {
  withConnection(program.command("stop"))
    .description("stop agents at once, until `resume`; for an operator")
    .usage("<agents> --reason <text> [options]")
    .argument("[agents...]", "a name, or one pattern in quotes, such as 'pay-*' or '*'")
    .option("--reason <text>", "why, for the audit and the pages")
    .option("--list", "show the stops that are on")
    .addOption(jsonOption())
    .action(stop);
}
