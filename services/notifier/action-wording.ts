import { splitBoundContent } from "../../policy/bound-content.js";
import { effectsInWords } from "../../policy/effects/wording.js";
import { describeOrigin } from "../../policy/origins/wording.js";
import { visible, visibleJson, visibleLine } from "../../schemas/visible.js";
import { actionNow, type EscalationView, operationNow } from "./view.js";
import { type LabelledText, line } from "./wording.js";

/** Indenting multiplies the size of deep JSON, and what is this long is shown whole on no channel anyway. */
const MAX_INDENTED_CHARACTERS = 60_000;
const MAX_EFFECTS = 8;

/** Gives the action, and then each script, link and large value that it is bound to. A vote is given to all of them. */
export function actionPartsOf(view: EscalationView, label: string): LabelledText[] {
  const action = actionNow(view);
  if (!action) return [];
  const { call, bound } = splitBoundContent(action);
  return [
    { label, text: visibleJson(call, JSON.stringify(call).length > MAX_INDENTED_CHARACTERS ? undefined : 2) },
    ...bound.map((part) => ({
      label: visibleLine(part.label),
      text: visible(part.text || (part.sha256 ? `sha256:${part.sha256}` : "Look at the paths yourself.")),
    })),
  ];
}

export function lengthOf(parts: readonly LabelledText[]): number {
  return parts.reduce((sum, { label, text }) => sum + label.length + text.length, 0);
}

/** Says what the call does. A long list keeps what changes something, and counts the rest. */
export function effectsOf(view: EscalationView): LabelledText[] {
  const effects = operationNow(view)?.effects ?? [];
  const isPlainRead = ({ effect, marks }: (typeof effects)[number]): number => Number(effect === "read" && !marks);
  const lines = effectsInWords([...effects].sort((a, b) => isPlainRead(a) - isPlainRead(b)));
  if (lines.length === 0) return [];
  const listed = lines.slice(0, MAX_EFFECTS).map((each) => line(each, 200));
  const label = lines.length > MAX_EFFECTS ? `What it does (${MAX_EFFECTS} of ${lines.length})` : "What it does";
  return [{ label, text: listed.join("\n") }];
}

/** Says where the most doubtful values came from. A passage is an outsider's text, so it has a part of its own. */
export function originsOf({ escalation: { report } }: EscalationView, max: number): LabelledText[] {
  const { origins = [] } = report;
  const listed = origins.slice(0, max);
  if (listed.length === 0) return [];
  const label = `Where the values came from${origins.length > max ? ` (${max} of ${origins.length})` : ""}`;
  const passages = new Set(listed.flatMap(({ passage }) => (passage ? line(passage.replace(/\s+/g, " "), 400) : [])));
  return [
    { label, text: listed.map((each) => line(describeOrigin(each), 600)).join("\n") },
    ...[...passages].map((text) => ({ label: "The passage, which anyone may have written", text })),
  ];
}
