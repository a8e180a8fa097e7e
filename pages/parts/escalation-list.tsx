import type { ComponentChildren, JSX } from "preact";
import type { Escalation } from "../../schemas/escalation.js";
import { shortened, visibleLine } from "../../schemas/visible.js";
import { headline } from "./wording.js";

function subjectOf({ operation, action, report }: Escalation): string {
  if (!operation) return report.author === "agent" ? `“${report.decision_required}”` : report.situation;
  const values = action && "tool" in action ? Object.values(action.arguments) : [];
  const named = operation.target ?? operation.counterparty ?? values.filter((value) => typeof value === "string");
  return [named].flat().join(", ");
}

export function Item({
  escalation,
  note,
  children,
}: {
  escalation: Escalation;
  note: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const subject = subjectOf(escalation);
  return (
    <li>
      <a href={`/escalations/${escalation.id}`}>
        <span class="item-title">{headline(escalation)}</span>
        <span class="item-state">{children}</span>
        {subject && <bdi class="item-subject">{visibleLine(shortened(subject, 200))}</bdi>}
        <span class="item-note">
          {escalation.agent} · {note}
        </span>
      </a>
    </li>
  );
}
