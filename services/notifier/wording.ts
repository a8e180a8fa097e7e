import type { Ending } from "../../schemas/state.js";
import type { Operation } from "../../schemas/verdict.js";
import { shortened, visible, visibleJson, visibleLine } from "../../schemas/visible.js";
import { standingApprovals } from "./progress.js";
import { actionNow, type Matter, operationNow } from "./view.js";

// What every channel says of an escalation. All text from here is safe to show, and none of it is markup.

/** Indenting multiplies the size of deep JSON, and what is this long is shown whole on no channel anyway. */
const MAX_INDENTED_CHARACTERS = 60_000;

export interface Passage {
  label: string;
  text: string;
}

export const NOTHING_RAN = "The grant lapsed unused, so nothing ran. The agent must ask again.";

export const MASKED = "What looks like a token is masked here. Read all of it on the page, and decide there.";

const ENDINGS: Record<Ending, string> = {
  approved: "Approved",
  narrowed: "Narrowed and approved",
  rejected: "Rejected",
  evidence_requested: "More evidence requested",
  answered: "Answered",
  expired: "Expired with no decision",
  withdrawn: "Withdrawn",
};

export function line(text: string, max: number): string {
  return shortened(visibleLine(text.slice(0, max + 1)), max);
}

export function timeInUtc(time: string): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

function amountOf({ amount }: Operation): string | undefined {
  return amount && [amount.value.replace(/\.\d$/, "$&0"), amount.currency].filter(Boolean).join(" ");
}

function headlineFor(agent: string, operation: Operation | null): string {
  if (!operation) return `${agent} needs a decision`;
  const amount = amountOf(operation);
  return `${agent} wants to run ${line(operation.verb, 60)}${amount ? ` for ${line(amount, 40)}` : ""}`;
}

export function headlineOf(matter: Matter): string {
  const { agent, confirms } = matter.escalation;
  return confirms ? `Did an action of ${agent} take effect?` : headlineFor(agent, operationNow(matter));
}

export function actionTextOf(matter: Matter): string | undefined {
  const action = actionNow(matter);
  if (!action) return undefined;
  return visibleJson(action, JSON.stringify(action).length > MAX_INDENTED_CHARACTERS ? undefined : 2);
}

/** A run of blank lines could push what follows out of sight. */
function present(entries: Record<string, string | null | undefined>): Passage[] {
  return Object.entries(entries).flatMap(([label, text]) =>
    text ? [{ label, text: visible(text).replace(/\n\s*\n/g, "\n\n") }] : [],
  );
}

/** Short values, from the operator's catalogue and configuration. */
export function particularsOf(matter: Matter): Passage[] {
  const operation = operationNow(matter);
  const { report } = matter.escalation;
  const counterparty = [operation?.counterparty ?? []].flat().join(", ");
  return present({
    Amount: operation && amountOf(operation),
    Target: operation?.target === counterparty ? undefined : operation?.target,
    Counterparty: counterparty,
    Clause: report.clause,
    Consequence: [report.consequence, report.irreversible && "It can't be undone."].filter(Boolean).join(" "),
  }).map(({ label, text }) => ({ label, text: line(text, 300) }));
}

export function reasonsOf({ escalation: { report } }: Matter): string[] {
  return [...new Set(report.triggers.map(({ message }) => line(message, 500)))];
}

/** The question and its options: an answer is given to these, so a channel that can't show them whole offers none. */
export function questionOf({ escalation: { report, proposal } }: Matter): Passage[] {
  if (!proposal.question) return [];
  const whose = report.author === "agent" ? ", in the agent's words" : "";
  const options = report.options.filter(({ disposition }) => disposition === "answer");
  return present({
    [`The question${whose}`]: `${report.situation}\n${report.decision_required}`.trim(),
    [`The options${whose}`]: options
      .map(({ id, label, consequence }) => `${visibleLine(`${label} (${id})`)}: ${visibleLine(consequence)}`)
      .join("\n"),
  });
}

/** What the agent says for itself. None of it is checked. */
export function agentTextOf({ escalation: { report } }: Matter): Passage[] {
  return present({
    "The agent's justification": report.justification,
    "The agent's signals": report.triggers.flatMap(({ detail }) => detail ?? []).join("\n"),
    "The agent recommends": report.recommendation,
  });
}

export function evidenceOf({ escalation: { report } }: Matter): Passage[] {
  const claims = report.claims.map(({ status, statement, sources }) => {
    const cited = sources.map(({ source_id, version }) => `${source_id} ${version}`).join(", ");
    return visibleLine(`${status}: ${statement}${cited && ` (${cited})`}`);
  });
  return present({
    "Verified facts": report.facts && JSON.stringify(report.facts.values),
    "The agent's claims, with the bus's check of their quotes": claims.join("\n"),
  });
}

/** Who has voted and what is still needed, a line each. */
export function tallyOf(matter: Matter): string[] {
  const { routing, narrowing, votes = [] } = matter;
  const approvals = standingApprovals(matter);
  const counts = routing.reviews.map(({ id, need, quorum }) => {
    const names = [...new Set(approvals.filter(({ reviews }) => reviews.includes(id)).map(({ reviewer }) => reviewer))];
    const count = `${names.length} of ${quorum} ${quorum === 1 ? "approval" : "approvals"}`;
    return `${count}${routing.reviews.length > 1 ? ` for ${need}` : ""}${names.length > 0 ? `: ${names.join(", ")}` : ""}`;
  });
  const approvable = matter.escalation.report.options.some(({ disposition }) => disposition === "approve");
  const passed = [
    ...new Set(votes.filter(({ disposition }) => disposition === "pass").map(({ reviewer }) => reviewer)),
  ];
  return [
    ...(narrowing ? [`Narrowed by ${narrowing.by}`] : []),
    ...(approvable ? counts : []),
    ...(passed.length > 0 ? [`Passed on by ${passed.join(", ")}`] : []),
  ];
}

export function endingOf({ ending, escalation }: Matter): string | undefined {
  if (!ending) return undefined;
  const { by, option } = ending.decision;
  const label = escalation.report.options.find(({ id }) => id === option)?.label ?? option;
  return `${ENDINGS[ending.status]}${by.length > 0 ? ` by ${line(by.join(", "), 200)}` : ""}${label ? `: ${line(label, 100)}` : ""}`;
}

export function commentOf({ ending }: Matter): Passage[] {
  return present({ Comment: ending?.decision.comment });
}

export function clearedText({ narrowing }: Matter): string {
  return `${narrowing?.by} narrowed this action, which cleared your approval. Please look at it again.`;
}

export function testText(reviewer: string): string {
  return `This is a test. When an agent needs a decision from ${reviewer}, the request will arrive here.`;
}

export function digestTitle(total: number): string {
  return total === 1 ? "1 more request waits for a decision" : `${total} more requests wait for a decision`;
}
