import type { OutcomeBody } from "../../schemas/grant.js";
import { messageOf } from "../errors.js";
import type { HookContext } from "./context.js";
import { takeDecisions } from "./decisions.js";
import { type HookInput, type HookOutput, hostText, notice } from "./protocol.js";
import { reportContext } from "./request.js";

/** The tool's own output is never part of it, because that may repeat a secret argument. */
function outcomeOf(input: HookInput, reviewed: boolean, { host }: HookContext): OutcomeBody | undefined {
  if (input.hook_event_name === "PostToolUse") {
    const unsure = host === "codex" && input.tool_name === "Bash";
    return { result: "succeeded", ...(unsure && { detail: "It ran. Codex does not give a command's exit code." }) };
  }
  if (!input.is_interrupt) return { result: "failed", detail: "The tool reported an error." };
  // An `unknown` outcome asks a person, which is worthwhile for a reviewed call but not for every interrupted test run.
  return reviewed ? { result: "unknown", detail: "The call was interrupted while it ran." } : undefined;
}

export async function afterCall(
  input: HookInput,
  hookEventName: "PostToolUse" | "PostToolUseFailure",
  context: HookContext,
): Promise<HookOutput> {
  const { client, notes, signal } = context;
  const running = notes.take("running", input.tool_use_id ?? "");
  const outcome = running && outcomeOf(input, running.reviewed, context);
  const result = input.tool_response ?? input.error;
  let warning: HookOutput | undefined;
  await Promise.all([
    running && outcome && client.reportOutcome(running.grantId, outcome, { signal }),
    running?.proposal &&
      result !== undefined &&
      reportContext({ proposal: running.proposal, result }, context).catch((error: unknown) => {
        warning = notice(`The gate was not told this result, so its values have no known origin: ${messageOf(error)}`);
      }),
  ]);

  // A grant may expire long before a busy model stops, so decisions are passed on now. A subagent is not told, because
  // the call may not be its own.
  const { decided } = await takeDecisions(input.agent_id ? [] : notes.waiting(), context);
  if (decided.length === 0) return { ...warning };
  const additionalContext = hostText(decided.map(({ text }) => text).join("\n"));
  return { ...warning, hookSpecificOutput: { hookEventName, additionalContext } };
}
