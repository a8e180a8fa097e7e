import { type Command, InvalidArgumentError } from "commander";
import type { Escalation } from "../../schemas/escalation.js";
import { authorizationRoutes } from "../../schemas/routes/authorization.js";
import { shortened, visibleJson } from "../../schemas/visible.js";
import type { Disposition, Vote } from "../../schemas/vote.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { findEscalation } from "./lookup.js";
import { operationText } from "./report-text.js";

export interface VoteOptions extends ConnectionOptions {
  comment?: string;
  cite?: NonNullable<Vote["sources"]>;
  digest?: string;
  json?: boolean;
}

function citation(text: string, earlier: VoteOptions["cite"] = []): NonNullable<Vote["sources"]> {
  const [, source_id, version] = /^(.+)@([^@]+)$/.exec(text) ?? [];
  if (!source_id || !version) throw new InvalidArgumentError("It must be SOURCE@VERSION, such as refund-policy@2026.");
  return [...earlier, { source_id, version }];
}

/** A command that votes, with the argument and the options that all of them take. */
export function voteCommand(program: Command, name: string, description: string): Command {
  return withConnection(program.command(name))
    .description(description)
    .argument("<id>", "the escalation's id, or its start")
    .option("-m, --comment <text>", "for the agent and the record")
    .option("--cite <source@version>", "a source that the vote rests on; can be repeated", citation)
    .option("--digest <digest>", "refuse the vote unless the action still has this digest, which `show` prints")
    .addOption(jsonOption());
}

function resultText(escalation: Escalation, disposition: Disposition): string {
  const { id, status, reviews, action, operation, decision } = escalation;
  const what = action
    ? `${operationText(operation)} ${shortened(visibleJson("tool" in action ? action.arguments : action), 300)}`
    : "";
  if (status === "approved" || status === "narrowed") return `${id} is ${status}. The agent may run this once: ${what}`;
  if (status !== "pending")
    return `${id} is ${status.replace("_", " ")}${decision?.option ? `: ${visibleJson(decision.option)}` : ""}. Nothing is granted.`;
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
  extras: (escalation: Escalation) => Pick<Vote, "action" | "option"> = () => ({}),
): Promise<void> {
  const bus = connect(options, "reviewer");
  const before = await findEscalation(bus, id);
  const { comment, cite: sources, digest = before.digest } = options;
  const body: Vote = { disposition, digest, comment, sources, ...extras(before) };
  const after = await bus.call(authorizationRoutes.vote, { params: { id: before.id }, body });
  console.log(options.json ? visibleJson(after) : resultText(after, disposition));
}
