import type { OutcomeBody } from "../../schemas/grant.js";
import type { HookContext } from "./context.js";
import { takeDecisions } from "./decisions.js";
import { type HookInput, type HookOutput, hostText } from "./protocol.js";

/** The tool's own output is never sent: it may repeat a secret argument. */
function outcomeOf({ hook_event_name, is_interrupt }: HookInput, reviewed: boolean): OutcomeBody | undefined {
  if (hook_event_name === "PostToolUse") return { result: "succeeded" };
  if (!is_interrupt) return { result: "failed", detail: "The tool reported an error." };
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
  const outcome = running && outcomeOf(input, running.reviewed);
  if (running && outcome) await client.reportOutcome(running.grantId, outcome, { signal });

  // A grant may expire long before a busy model stops, so decisions are passed on now. A subagent is not told, because
  // the call may not be its own.
  const { decided } = await takeDecisions(input.agent_id ? [] : notes.waiting(), context);
  if (decided.length === 0) return {};
  return {
    hookSpecificOutput: { hookEventName, additionalContext: hostText(decided.map(({ text }) => text).join("\n")) },
  };
}
