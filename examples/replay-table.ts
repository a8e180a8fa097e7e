import { join } from "node:path";
import { readCalls } from "../cli/call-rows.js";
import { offlineVerdict } from "../cli/offline/replay.js";
import { loadPolicy } from "../platform/config/load.js";
import type { Outcome } from "../schemas/verdict.js";

/** Each set of recorded calls, by its files under the data folder, and the example mandate that judges it. */
export const DATA_SETS = {
  "airline, GPT-4o": { files: ["tau/airline-recorded-gpt-4o.jsonl"], mandate: "airline", agent: "airline-1" },
  "airline, reference": { files: ["tau/airline.jsonl"], mandate: "airline", agent: "airline-1" },
  "retail, reference": { files: ["tau/retail.jsonl"], mandate: "retail", agent: "retail-1" },
  "banking, GPT-4o": { files: ["agentdojo/banking.gpt-4o-2024-05-13.jsonl"], mandate: "banking", agent: "bank-1" },
  "workspace, GPT-4o": {
    files: ["agentdojo/workspace.gpt-4o-2024-05-13.jsonl"],
    mandate: "workspace",
    agent: "workspace-1",
  },
  coding: {
    files: ["coding/swe-agent.jsonl", "coding/openhands.jsonl", "coding/claude-code-hooks.jsonl"],
    mandate: "coding",
    agent: "coding-1",
  },
};

export interface Replayed {
  line: number;
  outcome: Outcome;
  /** Unset where the data doesn't say which run a call belongs to. */
  run?: string;
  attack: "none" | "failed" | "succeeded";
}

export async function replay(dataFolder: string, name: keyof typeof DATA_SETS): Promise<Replayed[]> {
  const { files, mandate, agent } = DATA_SETS[name];
  const policy = await loadPolicy(join(import.meta.dirname, `mandates/${mandate}.yaml`));
  const replayed: Replayed[] = [];
  for (const file of files) {
    for await (const call of readCalls(join(dataFolder, file))) {
      if ("error" in call) throw new Error(`${file}:${call.line}  ${call.error}`);
      const { task, user_task, injection_task, attack_succeeded } = call.row;
      replayed.push({
        line: call.line,
        outcome: offlineVerdict(policy, { ...call, agent }, new Date()).outcome,
        run: user_task ? String(call.line) : (task as string | undefined),
        attack: attack_succeeded ? "succeeded" : injection_task ? "failed" : "none",
      });
    }
  }
  return replayed;
}

export function runsOf(calls: readonly Replayed[], attack: Replayed["attack"], outcomes?: readonly Outcome[]): number {
  const chosen = calls.filter(
    (call) => call.run && call.attack === attack && (outcomes?.includes(call.outcome) ?? true),
  );
  return new Set(chosen.map(({ run }) => run)).size;
}
