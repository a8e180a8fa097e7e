import { shortened, visible } from "../../schemas/visible.js";

/** The fields that we read of what Claude Code, or the Claude Agent SDK, gives a hook. */
export interface HookInput {
  hook_event_name: string;
  session_id: string;
  cwd?: string;
  agent_id?: string;
  tool_name?: string;
  tool_input?: unknown;
  tool_use_id?: string;
  is_interrupt?: boolean;
  stop_hook_active?: boolean;
  tool_response?: unknown;
  error?: unknown;
  prompt?: string;
  prompt_id?: string;
  source?: string;
  background_tasks?: { type?: string }[];
}

type Arguments = Record<string, unknown>;

export interface HookOutput {
  decision?: "block";
  reason?: string;
  /** Shown to the developer. */
  systemMessage?: string;
  hookSpecificOutput?:
    | {
        hookEventName: "PreToolUse";
        permissionDecision: "allow" | "deny";
        permissionDecisionReason: string;
        updatedInput?: Arguments;
        additionalContext?: string;
      }
    | {
        hookEventName: "PermissionRequest";
        decision: { behavior: "allow"; updatedInput?: Arguments } | { behavior: "deny"; message: string };
      }
    | { hookEventName: "PostToolUse" | "PostToolUseFailure" | "Stop"; additionalContext: string };
}

const MAX_CHARACTERS = 10_000;
const EVENTS_AFTER_THE_FACT = ["PostToolUse", "PostToolUseFailure", "Stop", "UserPromptSubmit"];

/** The host prints these strings in a terminal, and cuts longer ones. */
export function hostText(text: string): string {
  return shortened(visible(text), MAX_CHARACTERS);
}

export function allow(event: string, reason: string, updatedInput?: Arguments): HookOutput {
  if (event === "PermissionRequest") {
    return { hookSpecificOutput: { hookEventName: event, decision: { behavior: "allow", updatedInput } } };
  }
  const permissionDecisionReason = hostText(reason);
  // The model is not shown the reason for an allow, and must learn that its call was changed.
  const change = updatedInput && { updatedInput, additionalContext: permissionDecisionReason };
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision: "allow",
      permissionDecisionReason,
      ...change,
    },
  };
}

export function deny(event: string | undefined, reason: string): HookOutput {
  const message = hostText(reason);
  return {
    hookSpecificOutput:
      event === "PermissionRequest"
        ? { hookEventName: event, decision: { behavior: "deny", message } }
        : { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: message },
  };
}

/**
 * Sends a model that has stopped back to work. Claude Code shows a `block` as the hook's problem. Its versions that send
 * a `prompt_id` also go on for added context, which they show as a plain message.
 */
export function resume({ prompt_id }: HookInput, text: string): HookOutput {
  if (prompt_id === undefined) return { decision: "block", reason: hostText(text) };
  return { hookSpecificOutput: { hookEventName: "Stop", additionalContext: hostText(text) } };
}

export function notice(text: string): HookOutput {
  return { systemMessage: hostText(`escbus: ${text}`) };
}

/** An event that could not be read may have been a tool call, so it is denied. A failure never blocks a Stop. */
export function failure(event: string | undefined, cause: string): HookOutput {
  if (event && EVENTS_AFTER_THE_FACT.includes(event)) return notice(`the ${event} hook failed. ${cause}`);
  const reason = `This action was NOT carried out. The escbus hook failed. ${cause} Do not seek the same effect another way. Tell the user.`;
  return { ...deny(event, reason), ...notice(cause) };
}
