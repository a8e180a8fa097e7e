import type { Command } from "commander";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

export function register(program: Command): void {
  voteCommand(program, "request-evidence", "end it with a request for evidence, in --comment").action(
    (id: string, options: VoteOptions, command: Command) => {
      if (!options.comment?.trim()) command.error('error: say what evidence you need, with --comment "…"');
      return vote(id, "request_evidence", options);
    },
  );
}
