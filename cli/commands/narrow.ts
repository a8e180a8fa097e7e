import type { Command } from "commander";
import { applyNarrowing, type NarrowingField, narrowingFields } from "../../policy/narrowing-form.js";
import type { Escalation } from "../../schemas/escalation.js";
import type { Action } from "../../schemas/proposal.js";
import { UserError } from "../../schemas/user-error.js";
import { visibleLine } from "../../schemas/visible.js";
import { type VoteOptions, vote, voteCommand } from "../reviewing/voting.js";

function usageOf(field: NarrowingField): string {
  const name = visibleLine(field.name);
  if (field.rule === "lower") return `  ${name}=NUMBER, below ${field.current}`;
  const labels = field.choices.map(({ label }) => label);
  return field.rule === "step"
    ? `  ${name}=${labels.slice(1).join(" | ")}`
    : `  ${name}=ITEM, for each to keep of: ${labels.join(", ")}`;
}

function narrower({ action, report }: Escalation, changes: readonly string[]): Action {
  const fields = action ? narrowingFields(report.narrowable, action) : [];
  if (!action || fields.length === 0)
    throw new UserError("Nothing in this escalation may be narrowed. Approve it or reject it.");
  const usage = `You can narrow:\n${fields.map(usageOf).join("\n")}`;
  if (changes.length === 0) throw new UserError(usage);
  const values = new Map<string, string[]>();
  for (const change of changes) {
    const field = fields.find(({ name }) => change.startsWith(`${name}=`));
    const text = change.slice((field?.name.length ?? 0) + 1);
    const value = field?.rule === "lower" ? text : field?.choices.find(({ label }) => label === text)?.value;
    if (!field || value === undefined) throw new UserError(`${change} is not one of the choices. ${usage}`);
    values.set(field.name, [...(values.get(field.name) ?? []), value]);
  }
  const result = applyNarrowing(report.narrowable, action, Object.fromEntries(values));
  if (typeof result === "string") throw new UserError(result);
  return result;
}

export function register(program: Command): void {
  voteCommand(program, "narrow", "approve less than was asked; with no change, list what may be narrowed")
    .argument("[change...]", "NAME=VALUE, such as amount=100")
    .action((id: string, changes: string[], options: VoteOptions) =>
      vote(id, "narrow", options, (escalation) => ({ action: narrower(escalation, changes) })),
    );
}
