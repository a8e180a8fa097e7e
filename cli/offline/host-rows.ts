import { z } from "zod";
import { JsonObject } from "../../schemas/primitives.js";

/** These rows name no agent, and the templates have a mandate for this one. */
const AGENT = "claude-code";
/** The hook sends longer content as its size. */
const MAX_CONTENT_CHARACTERS = 100_000;
const CONTENT = new Set(["content", "new_string", "old_string", "new_source"]);

const HookInput = z.object({
  hook_event_name: z.string().optional(),
  tool_name: z.unknown().optional(),
  tool_input: z.unknown().optional(),
  cwd: z.unknown().optional(),
});

const TranscriptLine = z.object({
  type: z.string(),
  cwd: z.unknown().optional(),
  message: z
    .object({ content: z.array(JsonObject) })
    .optional()
    .catch(undefined),
});
const TRANSCRIPT_FIELDS = ["sessionId", "uuid", "leafUuid", "messageId", "agentId", "message"];

/**
 * Gives the calls on a line that a coding agent wrote: a hook's input, or a line of a Claude Code transcript. Many such
 * lines hold none. For any other line it returns undefined.
 */
export function hostCalls(value: unknown): JsonObject[] | undefined {
  const has = (field: string): boolean => Object.hasOwn(Object(value), field);
  if (["tool", "action", "question", "calls"].some(has)) return undefined;
  const input = has("hook_event_name") || has("tool_name") ? HookInput.safeParse(value).data : undefined;
  if (input) {
    // The event after a call repeats the one before it.
    const isCall = has("tool_name") && !/^(Post|After)/.test(input.hook_event_name ?? "");
    return isCall ? [call(input.tool_name, input.tool_input, input.cwd)] : [];
  }
  const line = TRANSCRIPT_FIELDS.some(has) ? TranscriptLine.safeParse(value).data : undefined;
  if (!line) return undefined;
  const blocks = line.type === "assistant" ? (line.message?.content ?? []) : [];
  return blocks.filter(({ type }) => type === "tool_use").map(({ name, input }) => call(name, input, line.cwd));
}

function call(tool: unknown, input: unknown, cwd: unknown): JsonObject {
  const entries = Object.entries(JsonObject.safeParse(input).data ?? {}).map(([name, value]) => {
    const isLarge = CONTENT.has(name) && typeof value === "string" && value.length > MAX_CONTENT_CHARACTERS;
    return [name, isLarge ? Buffer.byteLength(value) : value];
  });
  return {
    tool,
    arguments: entries.length > 0 ? Object.fromEntries(entries) : input,
    cwd: cwd ?? null,
    agent: AGENT,
  } as JsonObject;
}
