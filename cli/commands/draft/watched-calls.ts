import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { glob } from "../../../policy/glob.js";
import { ExportRow } from "../../../schemas/audit.js";
import { ActionEvaluated } from "../../../schemas/events/gate.js";
import { auditRoutes } from "../../../schemas/routes/audit.js";
import { UserError } from "../../../schemas/user-error.js";
import { type ConnectionOptions, connect } from "../../connection.js";
import { fileLines } from "../../file-lines.js";
import type { Call } from "../../offline/replay.js";

/** The calls are held in memory, to be replayed once the draft is made. */
const MAX_CALLS = 50_000;

async function* liveLines(options: ConnectionOptions): AsyncIterable<string> {
  const { body } = await connect(options, "auditor").open(auditRoutes.export);
  try {
    yield* createInterface({ input: Readable.from(body ?? []) });
  } catch {
    throw new UserError("The export broke off before its end: see the bus's log, and draft again.");
  }
}

function watchedCallIn(text: string, line: number): Call | undefined {
  const row = ExportRow.parse(JSON.parse(text));
  if ("checkpoint" in row || row.name !== "action-evaluated" || !row.event) return undefined;
  const { agent, proposal, verdict, facts } = ActionEvaluated.parse(row.event.data);
  // The export has no registered sources, so a claim would only be replayed as unverified.
  const { action, signals, confidence } = proposal;
  return verdict.watched && { line, agent, row: {}, proposal: { action, signals, confidence }, facts: facts?.values };
}

/** Reads the latest watched calls of these agents from an audit export, or from the bus if no file is named. */
export async function readWatchedCalls(
  file: string | undefined,
  agents: string,
  options: ConnectionOptions,
): Promise<Call[]> {
  const isWanted = glob(agents);
  const calls: Call[] = [];
  let [line, found] = [0, 0];
  for await (const text of file === undefined ? liveLines(options) : fileLines(file)) {
    line += 1;
    if (text.trim() === "") continue;
    try {
      const call = watchedCallIn(text.trim(), line);
      if (call && isWanted(call.agent)) calls[found++ % MAX_CALLS] = call;
    } catch {
      throw new UserError(
        `${file ?? options.url}:${line}: this is not a row as \`escbus audit export\` writes it. Export again, without --proposals.`,
      );
    }
  }
  if (found === 0) {
    throw new UserError(
      `The audit has no watched call${agents === "*" ? "" : ` of ${agents}`}. Give a mandate "mode: watch", let its agents work, and draft again.`,
    );
  }
  if (found > MAX_CALLS) console.error(`Of ${found} watched calls, the latest ${MAX_CALLS} are used.`);
  return calls.sort((a, b) => a.line - b.line);
}
