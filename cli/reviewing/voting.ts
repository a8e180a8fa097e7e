import { type Command, InvalidArgumentError } from "commander";
import type { Escalation } from "../../schemas/escalation.js";
import { authorizationRoutes } from "../../schemas/routes/authorization.js";
import { visibleJson, visibleLine } from "../../schemas/visible.js";
import type { Disposition, Vote } from "../../schemas/vote.js";
import { type Connection, type ConnectionOptions, connect, RefusedError, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { findEscalation } from "./lookup.js";
import { callText, DIGEST_START_LENGTH } from "./report-text.js";
import { standingResult } from "./standing.js";

export interface VoteOptions extends ConnectionOptions {
  comment?: string;
  cite?: NonNullable<Vote["sources"]>;
  digest?: string;
  json?: boolean;
}

type Extras = Pick<Vote, "action" | "option" | "standing">;

function citation(text: string, earlier: VoteOptions["cite"] = []): NonNullable<Vote["sources"]> {
  const [, source_id, version] = /^(.+)@([^@]+)$/.exec(text) ?? [];
  if (!source_id || !version) throw new InvalidArgumentError("It must be SOURCE@VERSION, such as refund-policy@2026.");
  return [...earlier, { source_id, version }];
}

function digestStart(text: string): string {
  const hex = text.replace(/^sha256:/, "");
  if (/^[0-9a-f]{1,64}$/.test(hex) && hex.length >= DIGEST_START_LENGTH) return `sha256:${hex}`;
  throw new InvalidArgumentError(
    `It must be a digest from \`show\`, or at least its first ${DIGEST_START_LENGTH} digits.`,
  );
}

/** An earlier digest is sent as it is: the bus takes a reject on it, and refuses and records anything else. */
function digestSeen({ id, digest, votes }: Escalation, start = digest): string {
  const seen = [digest, ...votes.map((earlier) => earlier.digest)].find((each) => each.startsWith(start));
  if (seen) return seen;
  throw new RefusedError("stale_digest", `That is not this action's digest. Read it with \`escbus show ${id}\`.`);
}

/** A command that votes, with the argument and the options that all of them take. */
export function voteCommand(program: Command, name: string, description: string): Command {
  return withConnection(program.command(name))
    .description(description)
    .argument("<id>", "the escalation's id, or its start")
    .option("-m, --comment <text>", "for the agent and the record")
    .option("--cite <source@version>", "a source that the vote rests on; can be repeated", citation)
    .option(
      "--digest <digest>",
      "refuse the vote unless the action still has this digest, which `show` prints",
      digestStart,
    )
    .addOption(jsonOption());
}

function resultText(escalation: Escalation, disposition: Disposition): string {
  const { id, status, reviews, action, operation, decision } = escalation;
  const what = callText(operation, action);
  if (status === "approved" || status === "narrowed") return `${id} is ${status}. The agent may run this once: ${what}`;
  if (status === "evidence_requested") return `${id} goes back to the agent for evidence. Nothing is granted.`;
  if (status !== "pending")
    return `${id} is ${status}${decision?.option ? `: ${visibleJson(decision.option)}` : ""}. Nothing is granted.`;
  if (disposition === "pass") {
    const handsOver = (escalation.votes.findLast((vote) => vote.disposition === "pass")?.reviews.length ?? 0) > 0;
    return handsOver
      ? `${id} goes to the next tier.`
      : `Your pass is noted. It hands ${id} to nobody new, and it is still pending.`;
  }
  const open = reviews.filter(({ approvers, quorum }) => approvers.length < quorum);
  const lacking = open.map(({ need, approvers, quorum }) => `${quorum - approvers.length} more for ${need}`);
  return `Your vote counts for ${what}\n${id} still needs ${lacking.join(" and ")}.`;
}

export async function vote(
  id: string,
  disposition: Disposition,
  options: VoteOptions,
  extras: (escalation: Escalation, bus: Connection) => Extras | Promise<Extras> = () => ({}),
): Promise<void> {
  const bus = connect(options, "reviewer");
  const before = await findEscalation(bus, id);
  const { comment, cite: sources } = options;
  const digest = digestSeen(before, options.digest);
  const body: Vote = { disposition, digest, comment, sources, ...(await extras(before, bus)) };
  const after = await bus.call(authorizationRoutes.vote, { params: { id: before.id }, body });
  console.log(
    options.json
      ? visibleJson(after)
      : [resultText(after, disposition), ...(body.standing ? standingResult(after, body.standing) : [])].join("\n"),
  );
  for (const { source_id, version, registered } of (sources && after.votes.at(-1)?.sources) ?? []) {
    if (registered === false)
      console.error(visibleLine(`${source_id}@${version} is not registered, and is marked so in the record.`));
  }
}
