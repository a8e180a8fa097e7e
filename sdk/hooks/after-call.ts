import type { OutcomeBody } from "../../schemas/grant.js";
import type { HookContext } from "./context.js";
import { takeDecisions } from "./decisions.js";
import { type HookInput, type HookOutput, hostText } from "./protocol.js";

/** The tool's own output is never sent: it may repeat a secret argument. */
function outcomeOf({ hook_event_name, is_interrupt }: HookInput, reviewed: boolean): OutcomeBody | undefined {
  if (hook_event_name === "PostToolUse") return { result: "succeeded" };
  if (!is_interrupt) return { result: "failed", detail: "The tool reported an error." };
  // `unknown` asks a person. That is owed to a call that needed one, and not to each test run that is cut short.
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

  // A grant may lapse long before a busy model stops. A subagent is not told, as it may have nothing to do with it.
  const { news } = await takeDecisions(input.agent_id ? [] : notes.waiting(), context);
  if (news.length === 0) return {};
  return {
    hookSpecificOutput: { hookEventName, additionalContext: hostText(news.map(({ text }) => text).join("\n")) },
  };
}
