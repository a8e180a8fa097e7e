import type Big from "big.js";
import type { Action } from "../schemas/proposal.js";
import type { Operation } from "../schemas/verdict.js";
import { exactAmount } from "./amount.js";
import { quoted } from "./denial.js";

function decimalsOf(amount: Big): number {
  return Math.max(0, amount.c.length - amount.e - 1);
}

/** A unit that is no ISO 4217 currency, such as BTC or tokens, may be divided at will. */
function decimalsAllowed(currency = ""): number {
  if (!Intl.supportedValuesOf("currency").includes(currency)) return Infinity;
  return new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ?? 2;
}

/**
 * Says why a number that a person has lowered in a form is probably a slip. Many tools read 0 as "no limit", and nobody
 * can pay a fraction of a cent. `operation` is that of `before`.
 */
export function mistypedAmount(before: Action, after: Action, operation: Operation | null): string | undefined {
  if (!("tool" in before && "tool" in after)) return undefined;
  const { value: total, currency } = operation?.amount ?? {};
  for (const [name, value] of Object.entries(after.arguments)) {
    const [was, is] = [exactAmount(before.arguments[name]), exactAmount(value)];
    if (!was || !is || was.eq(is)) continue;
    if (is.eq(0)) return `${quoted(name)} can't be 0. To allow none of it, reject the action.`;
    const allowed = Math.max(decimalsAllowed(currency), decimalsOf(was));
    if (total !== undefined && was.eq(total) && decimalsOf(is) > allowed) {
      return `${quoted(name)} is in ${currency}, so write it with ${allowed === 0 ? "no" : `at most ${allowed}`} decimals.`;
    }
  }
  return undefined;
}
