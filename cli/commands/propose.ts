import { randomUUID } from "node:crypto";
import type { Command } from "commander";
import { gateRoutes, MAX_WAIT_SECONDS } from "../../schemas/routes/gate.js";
import type { ProposalState } from "../../schemas/state.js";
import { visibleJson, visibleLine } from "../../schemas/visible.js";
import { type CallRow, readCalls } from "../call-rows.js";
import { type Connection, type ConnectionOptions, connect, RefusedError, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";

type Result = { line: number } & ({ state: ProposalState } | { error: string });

/** JSON.stringify writes an infinity as null, which would turn an amount that must be denied into one that is unset. */
function serialized(proposal: object): string {
  const marker = randomUUID();
  const text = JSON.stringify(proposal, (_, value) =>
    typeof value === "number" && !Number.isFinite(value) ? marker : value,
  );
  return text.replaceAll(`"${marker}"`, "1e999");
}

async function send(bus: Connection, row: CallRow): Promise<Result> {
  if ("error" in row) return row;
  try {
    const body = serialized({ ...row.proposal, id: row.proposal.id ?? randomUUID() });
    return { line: row.line, state: await bus.call(gateRoutes.propose, { body }) };
  } catch (error) {
    const ofThisRow =
      error instanceof RefusedError && ["invalid_request", "id_conflict", "too_large"].includes(error.code);
    if (!ofThisRow) throw error;
    return { line: row.line, error: error.message };
  }
}

async function decided(bus: Connection, first: ProposalState): Promise<ProposalState> {
  let state = first;
  while (state.status === "pending") {
    state = await bus.call(gateRoutes.getProposal, { params: { id: state.id }, query: { wait: MAX_WAIT_SECONDS } });
  }
  return state;
}

function inWords({ status, verdict, escalation, decision }: ProposalState): string {
  const decidedBy = decision?.by.length
    ? `by ${decision.by.join(", ")}${decision.comment ? `: ${decision.comment}` : ""}`
    : undefined;
  const watched = verdict.watched && `watched: enforcing would ${verdict.watched.outcome}`;
  const why =
    status === "denied"
      ? verdict.reasons.map(({ message }) => message).join(" ")
      : (watched ?? decidedBy ?? escalation?.id ?? verdict.clause);
  return visibleLine(`${status.padEnd(10)} ${verdict.operation?.verb ?? "-"}  ${why ?? ""}`);
}

async function propose(file: string, options: ConnectionOptions & { wait?: boolean; json?: boolean }): Promise<void> {
  const bus = connect(options, "agent");
  const counts = new Map<string, number>();
  const print = (result: Result): void => {
    const kind = "error" in result ? "refused" : result.state.status;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    if ("error" in result) console.error(`${file}:${result.line}  ${visibleLine(result.error)}`);
    else console.log(options.json || !process.stdout.isTTY ? visibleJson(result.state) : inWords(result.state));
  };

  // Rows go one at a time and in order, as an agent would send them, because each verdict depends on those before.
  const held: Result[] = [];
  for await (const row of readCalls(file)) {
    const result = await send(bus, row);
    const escalation =
      options.wait && "state" in result && result.state.status === "pending" ? result.state.escalation : undefined;
    if (escalation) console.error(`Waiting for a person: escbus show ${escalation.id}`);
    if (escalation || held.length > 0) held.push(result);
    else print(result);
  }
  for (const result of held) print("state" in result ? { ...result, state: await decided(bus, result.state) } : result);
  console.error([...counts].map(([kind, count]) => `${count} ${kind}`).join(", ") || "The file has no calls.");
  if (counts.has("refused")) process.exitCode = 1;
}

export function register(program: Command): void {
  withConnection(program.command("propose"))
    .description("send calls through a running bus, and print a state a line (JSON unless a terminal reads it)")
    .argument("<file>", "JSON Lines, or - for standard input")
    .option("--wait", "wait for each escalation to end")
    .addOption(jsonOption())
    .action(propose);
}
