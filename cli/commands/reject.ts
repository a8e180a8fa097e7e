import type { Command } from "commander";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

export function register(program: Command): void {
  voteCommand(program, "reject", "refuse it; nothing runs").action((id: string, options: VoteOptions) =>
    vote(id, "reject", options),
  );
}
