import type { HookContext } from "./context.js";
import type { HookInput } from "./protocol.js";

/**
 * Claude Code may refuse a call that the hook let through, and then sends no event for it. Every call that ran in a turn
 * has been reported by its end, so one that is left did not run. An earlier turn was cut short, which proves nothing.
 */
export async function settleUnreported(input: HookInput, { client, notes, signal }: HookContext): Promise<void> {
  const reports = notes.ids("running").map(async (id) => {
    const note = notes.take("running", id);
    if (!note) return;
    if (note.turn === (input.prompt_id ?? "")) {
      const detail = "Nothing ran: Claude Code refused the call after the bus had let it through.";
      await client.reportOutcome(note.grantId, { result: "failed", detail }, { signal });
    } else if (note.reviewed) {
      const detail = "The turn was cut short, and Claude Code did not say whether the call ran.";
      await client.reportOutcome(note.grantId, { result: "unknown", detail }, { signal });
    }
  });
  // A report that fails must not keep the session from waiting for its decisions.
  await Promise.allSettled(reports);
}
