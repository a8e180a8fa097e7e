import type { Command } from "commander";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

export function register(program: Command): void {
  voteCommand(program, "pass", "hand it over to the next tier").action((id: string, options: VoteOptions) =>
    vote(id, "pass", options),
  );
}
