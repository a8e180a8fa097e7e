import { createInterface } from "node:readline/promises";
import open from "open";
import { applyNarrowing } from "../../../policy/narrowing-form.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { Action } from "../../../schemas/proposal.js";
import { authorizationRoutes } from "../../../schemas/routes/authorization.js";
import { inboxRoutes } from "../../../schemas/routes/inbox.js";
import type { Vote } from "../../../schemas/vote.js";
import { type Connection, RefusedError } from "../../connection.js";

type Choice = Omit<Vote, "digest"> | "browser";

async function ask({ report, action }: Escalation): Promise<Choice> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const leave = (): boolean => process.emit("SIGINT");
  terminal.once("SIGINT", leave).once("close", leave);
  try {
    for (;;) {
      const key = (await terminal.question("\nYou decide: [a]pprove, [n]arrow, [r]eject, or [o]pen the web inbox? "))
        .trim()
        .toLowerCase()[0];
      if (key === "a") return { disposition: "approve" };
      if (key === "r") return { disposition: "reject" };
      if (key === "o") return "browser";
      if (key !== "n") continue;
      const narrowed = applyNarrowing(report.narrowable, action as Action, {
        amount: await terminal.question("To what amount? "),
      });
      if (typeof narrowed !== "string") return { disposition: "narrow", action: narrowed };
      console.log(narrowed);
    }
  } finally {
    terminal.off("close", leave).close();
  }
}

/** Has the person at the terminal decide, or plays them where there is none. */
export async function review(reviewer: Connection, escalation: Escalation): Promise<void> {
  const { id, digest } = escalation;
  const atTerminal = process.stdin.isTTY && process.stdout.isTTY;
  if (!atTerminal) console.log("\nThere is no terminal to ask, so the demo plays the reviewer, and approves.");
  const choice = atTerminal ? await ask(escalation) : { disposition: "approve" };
  if (typeof choice === "string") {
    const { url } = await reviewer.call(inboxRoutes.signInLink, { body: { next: `/escalations/${id}` } });
    console.log(`\nDecide it in your browser. If none opens, go to:\n${url}`);
    await open(url).catch(() => {});
    return;
  }
  await reviewer
    .call(authorizationRoutes.vote, { params: { id }, body: { ...choice, digest } })
    .catch((error: unknown) => {
      // Someone who took longer than the route allows is told so by the agent's side of the story.
      if (!(error instanceof RefusedError)) throw error;
    });
}
