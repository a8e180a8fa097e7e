import type { RaisedEscalation } from "../../schemas/escalation.js";
import { mayApprove, type Routing } from "./progress.js";

/** The commands with which a reviewer reads and decides an escalation. `flags` follow each. */
export function commandsFor(
  { id, report }: RaisedEscalation,
  routing: Routing,
  flags: string,
  reviewer: string,
): { show: string; decide: string } {
  const approvable = report.options.some(({ disposition }) => disposition === "approve");
  const verb = mayApprove(routing, reviewer) ? "approve" : "reject";
  const decide = approvable ? `${verb} ${id}` : `answer ${id} OPTION`;
  return { show: `escbus show ${id}${flags}`, decide: `escbus ${decide}${flags}` };
}
