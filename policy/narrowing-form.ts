import type { Narrowing, Tool } from "../schemas/config.js";
import type { Action } from "../schemas/proposal.js";
import { shortened, visibleJson, visibleLine } from "../schemas/visible.js";
import { exactAmount } from "./amount.js";
import { quoted } from "./denial.js";
import { notNarrower } from "./narrowing.js";

/** `value` is a position, so that it is short and an item of any JSON type can be chosen. `label` is safe to show. */
export interface Choice {
  value: string;
  label: string;
}

export type NarrowingField =
  /** Takes a number below `current`. */
  | { name: string; rule: "lower"; current: string }
  /** Takes the values of the items to keep. */
  | { name: string; rule: "subset"; choices: Choice[] }
  /** Takes one value. The first choice is the argument as it stands. */
  | { name: string; rule: "step"; choices: Choice[] };

/** Lists the arguments of this action that have a narrower value. */
export function narrowingFields(narrowable: Tool["narrowable"], action: Action): NarrowingField[] {
  if (!("tool" in action)) return [];
  const given = new Map(Object.entries(action.arguments));
  return Object.entries(narrowable ?? {}).flatMap(([name, rule]): NarrowingField[] => {
    if (rule === "lower") {
      const amount = exactAmount(given.get(name));
      return amount?.gt(0) ? [{ name, rule, current: amount.toFixed() }] : [];
    }
    const choices = candidates(rule, given.get(name)).map((item, index) => ({
      value: String(index),
      label: typeof item === "string" && item !== "" ? visibleLine(item) : visibleJson(item),
    }));
    return choices.length > 1 ? [{ name, rule: rule === "subset" ? rule : "step", choices }] : [];
  });
}

/**
 * Returns the narrower action that a filled form stands for, or a sentence that says what is wrong with it. `values` is by
 * field name. An absent field or a blank amount leaves its argument as it is; an empty list keeps no item, and is refused.
 */
export function applyNarrowing(
  narrowable: Tool["narrowable"],
  action: Action,
  values: Record<string, string | string[]>,
): Action | string {
  if (!("tool" in action)) return notNarrower(narrowable, action, action) ?? action;
  const filled = new Map(Object.entries(values));
  const rules = new Map(Object.entries(narrowable ?? {}));
  const narrowed = new Map(Object.entries(action.arguments));
  for (const { name } of narrowingFields(narrowable, action)) {
    const [rule, value] = [rules.get(name), filled.get(name)];
    if (rule === undefined || value === undefined) continue;
    const was = narrowed.get(name);
    const read = rule === "lower" ? readAmount(String(value).trim(), was) : readChoice(rule, [value].flat(), was);
    if (typeof read === "string") return `${quoted(name)} ${read}.`;
    narrowed.set(name, read.value);
  }
  const after = { ...action, arguments: Object.fromEntries(narrowed) };
  return notNarrower(narrowable, action, after) ?? after;
}

function candidates(rule: Exclude<Narrowing, "lower">, current: unknown): readonly unknown[] {
  if (rule === "subset") return Array.isArray(current) ? current : [];
  const steps: readonly unknown[] = rule;
  return steps.includes(current) ? steps.slice(steps.indexOf(current)) : [];
}

function readChoice(rule: Exclude<Narrowing, "lower">, picked: string[], was: unknown): { value: unknown } | string {
  const wanted = new Set(picked);
  const items = candidates(rule, was).filter((_, index) => wanted.has(String(index)));
  if (items.length !== wanted.size) return "has no such choice";
  if (rule === "subset") return items.length > 0 ? { value: items } : "must keep at least one item";
  return items.length === 1 ? { value: items[0] } : "takes exactly one choice";
}

function readAmount(text: string, was: unknown): { value: unknown } | string {
  const [amount, current] = [exactAmount(text), exactAmount(was)];
  if (text === "" || text === current?.toFixed()) return { value: was };
  const typed = quoted(shortened(text, 40));
  if (!amount) return `can't be ${typed}. Write digits only, with a point before any decimals, such as 1000 or 12.50`;
  // In much of the world this is how thousands are written.
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    return `can't be ${typed}, which can be read in two ways. Write ${text.replace(".", "")} or ${text}0`;
  }
  if (current?.eq(amount)) return { value: was };
  if (typeof was === "string") return { value: text.replace(/^0+(?=\d)/, "") };
  return exactAmount(Number(text))?.eq(amount) ? { value: Number(text) } : "has more digits than a JSON number holds";
}
