import { type Command, InvalidArgumentError } from "commander";
import { StandingRequest } from "../../schemas/standing.js";
import { UserError } from "../../schemas/user-error.js";
import { type StandingOptions, standingRequest } from "../reviewing/standing.js";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

function length(text: string): string {
  if (StandingRequest.shape.for.safeParse(text).success) return text;
  throw new InvalidArgumentError("It must be a duration such as 15m or 1h, or run.");
}

function approve(id: string, options: VoteOptions & Partial<StandingOptions>): Promise<void> {
  const { for: given } = options;
  if (given === undefined && options.also) throw new UserError("--also goes with --for. No vote was cast.");
  return vote(id, "approve", options, async (escalation, bus) =>
    given === undefined ? {} : { standing: await standingRequest(bus, escalation, { ...options, for: given }) },
  );
}

export function register(program: Command): void {
  voteCommand(program, "approve", "approve the exact action")
    .option(
      "--for <duration|run>",
      "allow calls like it too, for this long or for this run; it says first what that covers",
      length,
    )
    .option(
      "--also <id>",
      "with --for: a pending call that it would cover, to approve too; can be repeated",
      (id: string, earlier: string[] = []) => [...earlier, id],
    )
    .option("-y, --yes", "with --for: don't ask on a terminal")
    .action(approve);
}
