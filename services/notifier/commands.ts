import type { RaisedEscalation } from "../../schemas/escalation.js";
import { mayApprove, type Routing } from "./progress.js";

/** Returns the commands with which a reviewer reads and decides an escalation, each followed by `flags`. */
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
