import type { Command } from "commander";
import { stopRoutes } from "../../schemas/routes/stops.js";
import type { Stop } from "../../schemas/stop.js";
import { UserError } from "../../schemas/user-error.js";
import { visible, visibleJson } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { fetchStops, onePattern, stopLines } from "./stop/list.js";

/** A stop is named as it was set. Lifting `pay-*` for `pay-1` would let the others go too. */
function chosen(stops: readonly Stop[], named: string | undefined): readonly Stop[] {
  if (stops.length === 0) throw new UserError("No stop is on, so nothing was lifted.");
  if (named === undefined && stops.length === 1) return stops;
  const found = stops.filter(({ id, agents }) => named === id || named === agents);
  if (found.length > 0) return found;
  throw new UserError(`Nothing was lifted. Name one of these stops, by its pattern or its id:\n${stopLines(stops)}`);
}

async function resume(given: string[], options: ConnectionOptions & { json?: boolean }): Promise<void> {
  const named = onePattern(given);
  const connection = connect(options, "operator");
  const lifted: Stop[] = [];
  for (const { id } of chosen(await fetchStops(connection), named)) {
    lifted.push(await connection.call(stopRoutes.liftStop, { params: { id } }));
  }
  const left = await fetchStops(connection);
  if (options.json) return console.log(visibleJson({ lifted, left }));
  const agents = visible(lifted[0]?.agents ?? "");
  console.log(
    left.length === 0 ? `Resumed ${agents}.` : `Lifted the stop on ${agents}. These are still on:\n${stopLines(left)}`,
  );
}

export function register(program: Command): void {
  withConnection(program.command("resume"))
    .description("lift a stop; for an operator")
    .usage("[stop] [options]")
    .argument("[stop...]", "its pattern as it was set, or its id; not needed if only one is on")
    .addOption(jsonOption())
    .action(resume);
}
