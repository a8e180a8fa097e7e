import type { Command } from "commander";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

export function register(program: Command): void {
  voteCommand(program, "approve", "approve the exact action").action((id: string, options: VoteOptions) =>
    vote(id, "approve", options),
  );
}
