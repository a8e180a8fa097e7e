import type { ToolCall } from "../../schemas/proposal.js";
import type { ProposalState } from "../../schemas/state.js";
import { shortened } from "../../schemas/visible.js";
import { authorize } from "../authorize.js";
import { messageOf } from "../errors.js";
import { explain } from "../refusal.js";
import type { HookContext } from "./context.js";
import { allow, deny, type HookInput, type HookOutput, notice } from "./protocol.js";

const SHELL_TOOLS = ["Bash", "PowerShell"];
const MAX_JUSTIFICATION_CHARACTERS = 8000;
const MAX_REMINDER_CHARACTERS = 600;
const IF_NOTHING_ELSE = "If no such work is left, end your turn: you will be given the decision when it is made.";

/** The model words a shell command's description anew on each try, which would make each try a new action. */
function readCall({ tool_name: tool, tool_input: input, cwd }: HookInput): { action: ToolCall; description?: string } {
  if (typeof tool !== "string" || typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new Error("Its input needs a tool_name, and an object as tool_input");
  }
  const { description, ...rest } = input as ToolCall["arguments"];
  if (SHELL_TOOLS.includes(tool) && typeof description === "string") {
    return { action: { tool, arguments: rest, cwd }, description };
  }
  return { action: { tool, arguments: { ...input }, cwd } };
}

export async function beforeCall(input: HookInput, context: HookContext): Promise<HookOutput> {
  const { client, notes, run, signal } = context;
  const event = input.hook_event_name;
  const { action, description } = readCall(input);
  const justification = description && shortened(description, MAX_JUSTIFICATION_CHARACTERS).toWellFormed();
  const proposal = { justification, ...(await context.details?.(input)), run, action };
  let noteError: string | undefined;
  let awaited: ProposalState | undefined;
  const result = await authorize(client, proposal, {
    waitMs: context.waitUntil - performance.now(),
    signal,
    onPending(_, state) {
      awaited = state;
      const call = shortened(`${action.tool} ${JSON.stringify(action.arguments)}`, MAX_REMINDER_CHARACTERS);
      noteError = notes.put("waiting", state.id, { id: state.id, digest: state.digest, call });
    },
  });

  const withdrawn = context.interrupt?.aborted ? awaited : undefined;
  if (withdrawn) await client.withdraw(withdrawn.id);
  if (withdrawn || result.ok || (result.status !== "pending" && result.status !== "error")) {
    // This answer gives the model the decision. If a note reported it again later, the model would repeat the call.
    const ended = "state" in result ? result.state : awaited;
    for (const { id, digest } of notes.waiting()) {
      if (id === ended?.id || digest === ended?.digest) notes.take("waiting", id);
    }
  }

  if (result.ok && input.tool_use_id) {
    const { grant_id: grantId, basis } = result.redemption;
    noteError = notes.put("running", input.tool_use_id, { grantId, reviewed: basis === "review" });
  }
  const warning = noteError && notice(`Outcomes and late decisions may go unreported: ${noteError}.`);
  if (result.ok) {
    const narrowed = result.note ? { ...result.action.arguments, ...(description && { description }) } : undefined;
    return { ...allow(event, explain(result.state), narrowed), ...warning };
  }
  if (result.status === "error") return { ...deny(event, result.message), ...notice(messageOf(result.error)) };
  if (result.status !== "pending") return deny(event, result.message);
  const link = notice(`${action.tool} waits for a decision at ${result.state.escalation?.url}`);
  return { ...deny(event, `${result.message} ${IF_NOTHING_ELSE}`), ...link, ...warning };
}
