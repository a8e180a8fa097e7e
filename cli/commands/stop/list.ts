import { stopRoutes } from "../../../schemas/routes/stops.js";
import type { Stop } from "../../../schemas/stop.js";
import { UserError } from "../../../schemas/user-error.js";
import { visible } from "../../../schemas/visible.js";
import type { Connection } from "../../connection.js";

/** Several words are most often a `*` that the shell has replaced with file names. */
export function onePattern(words: readonly string[]): string | undefined {
  if (words.length <= 1) return words[0];
  throw new UserError("Nothing was changed. Give one name or pattern, and put a pattern or a reason in quotes: '*'.");
}

export async function fetchStops(connection: Connection): Promise<Stop[]> {
  const stops: Stop[] = [];
  let after: string | undefined;
  do {
    const page = await connection.call(stopRoutes.listStops, { query: { after } });
    stops.push(...page.items);
    after = page.next ?? undefined;
  } while (after !== undefined);
  return stops;
}

export function stopLines(stops: readonly Stop[]): string {
  const lines = stops.map(({ id, agents, by, at, reason }) => `${agents}  ${id}  ${by}  ${at}  ${reason}`);
  return visible(lines.map((line) => line.replace(/\s*\n\s*/g, " ")).join("\n"));
}
