import { createInterface } from "node:readline/promises";
import { termsWords } from "../../policy/standing/words.js";
import type { Escalation } from "../../schemas/escalation.js";
import { standingRoutes } from "../../schemas/routes/standing.js";
import type { StandingRequest } from "../../schemas/standing.js";
import { UserError } from "../../schemas/user-error.js";
import type { Connection } from "../connection.js";
import { callText } from "./report-text.js";

export interface StandingOptions {
  for: string;
  also?: string[];
  yes?: boolean;
}

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question, and both mean no.
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function named(pending: readonly Escalation[], starts: readonly string[]): Escalation[] {
  return starts.map((start) => {
    const [found, ...more] = pending.filter(({ id }) => id.startsWith(start.replace(/^(esc_)?/, "esc_")));
    if (found && more.length === 0) return found;
    throw new UserError(`${start} is not the id of one pending call that this would cover. No vote was cast.`);
  });
}

/** Says what the vote will cover, and on a terminal asks first. It approves only pending calls that the reviewer picks. */
export async function standingRequest(
  bus: Connection,
  { id }: Escalation,
  options: StandingOptions,
): Promise<StandingRequest> {
  const { words, pending } = await bus.call(standingRoutes.previewStandingApproval, {
    params: { id },
    query: { for: options.for },
  });
  console.error(words.join("\n  "));
  if (pending.length > 0) console.error("These calls are already pending, and it would have covered them:");
  for (const each of pending)
    console.error(`  ${each.id}  ${callText(each.operation, each.action, Number.POSITIVE_INFINITY)}`);
  let picked = named(pending, options.also ?? []);
  if (process.stdin.isTTY && !options.yes) {
    if (!(await agrees("Approve this call, and allow those?"))) throw new UserError("No vote was cast.");
    if (!options.also && pending.length > 0 && (await agrees("Approve the pending calls too?"))) picked = pending;
  }
  const also = picked.map(({ id: escalation_id, digest }) => ({ escalation_id, digest }));
  return { for: options.for, also: also.length > 0 ? also : undefined };
}

/** Says what came of the standing part of a vote. */
export function standingResult({ status, decision, votes }: Escalation, { also = [] }: StandingRequest): string[] {
  const counted = votes.at(-1)?.standing?.also?.map(({ escalation_id }) => escalation_id) ?? [];
  const others = also.map(({ escalation_id: id }) =>
    counted.includes(id)
      ? `Your vote counts for ${id} too.`
      : `${id} has changed or ended, so your vote does not count for it.`,
  );
  if (status === "pending") return ["Calls like it are allowed only if every approver gives --for.", ...others];
  const given = decision?.standing?.flatMap((approval) => [
    termsWords(approval),
    `  To end that: escbus standing revoke ${approval.id}`,
  ]);
  return [
    ...(given ?? ["No standing approval was given, because another approver allowed this call alone."]),
    ...others,
  ];
}
