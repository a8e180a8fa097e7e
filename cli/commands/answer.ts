import type { Command } from "commander";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

export function register(program: Command): void {
  voteCommand(program, "answer", "pick one of a question's options; it grants nothing")
    .argument("<option>", "the option's id, or `stop`")
    .action((id: string, option: string, options: VoteOptions) => vote(id, "answer", options, () => ({ option })));
}
