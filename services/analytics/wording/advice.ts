import { Document, isCollection, visit } from "yaml";
import type { Draft, Overview } from "../../../schemas/routes/analytics.js";
import { visible, visibleLine } from "../../../schemas/visible.js";
import { QUICK_APPROVAL_MS } from "../counting/case-deltas.js";
import { formatCount, percent } from "./numbers.js";

export const QUICKLY = `within ${QUICK_APPROVAL_MS / 1000} s`;

/** Returns a sentence for each thing that deserves a look. */
export function warnings({ totals, fleet }: Overview): string[] {
  const rises = (fleet?.rising ?? []).map(({ rate, facet, key, before, now }) => {
    const [was, is] = [before, now].map(
      ({ count, proposals }) => `${percent(count / proposals)} (${formatCount(count)} of ${formatCount(proposals)})`,
    );
    const subject = facet ? `the ${facet} ${key}` : "the fleet";
    return `The ${rate.replace("_", " ")} of ${subject} is rising beyond chance: ${is}, from ${was} in the period before.`;
  });
  const stamps = (fleet?.rubber_stamps ?? []).map(
    ({ facet, key, quick, of }) =>
      `The ${facet} ${key} approved ${formatCount(quick)} of ${formatCount(of)} ${QUICKLY}. Either these need no person, or they are not being read.`,
  );
  const unresolved = totals.outcomes_unresolved
    ? [`Actions that may or may not have taken effect: ${formatCount(totals.outcomes_unresolved)}.`]
    : [];
  return [...rises, ...stamps, ...unresolved].map(visibleLine);
}

function quotedList(names: readonly string[]): string {
  return new Intl.ListFormat("en").format(names.map((name) => `"${name}"`));
}

function removedReview({ routes, approvers }: Draft["removes"]): string {
  const review =
    routes.length > 0
      ? `the review on the ${routes.length > 1 ? "routes" : "route"} ${quotedList(routes)}`
      : "their review";
  return `It removes ${review}, where ${approvers > 1 ? `up to ${approvers} people` : "one person"} approved each call: nobody would be asked.`;
}

export function draftClaim({ mandate, before, saved, replayed, refusals_checked, removes, listed }: Draft): string {
  const place = before ? `above the clause "${before}"` : "as the last clause";
  const sentences = [
    `In the mandate "${mandate}", ${place}, this would have saved ${formatCount(saved)} of the last ${formatCount(replayed)} decided questions.`,
    removedReview(removes),
    listed.length > 0 && `It lists the approved values of ${quotedList(listed)}, and any other still asks.`,
    refusals_checked === 0
      ? "No call of this tool was rejected, narrowed or sent back for evidence."
      : `Calls of this tool that were rejected, narrowed or sent back for evidence: ${formatCount(refusals_checked)} replayed, none permitted.`,
  ];
  return visibleLine(sentences.filter(Boolean).join(" "));
}

/** Every string is in double quotes, where an escaped invisible character still means itself. */
export function draftYaml({ clause }: Draft): string {
  const style = { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN", doubleQuotedAsJSON: true } as const;
  const document = new Document([clause], { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }): void {
      if (isCollection(value) && String(key) !== "match") value.flow = true;
    },
  });
  return visible(document.toString({ ...style, lineWidth: 0 })).trimEnd();
}
