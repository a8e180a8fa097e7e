import type { Clause, Tool } from "../schemas/config.js";
import { isCurrencyCode } from "./catalogue.js";
import { anyVerb } from "./clause.js";
import type { Policy } from "./compile.js";
import { isGlob } from "./glob.js";

/** Lists the tools that a clause may match, going by its `verb` and `kind` alone. */
export function coveredTools({ catalogue, config }: Policy, { match }: Clause): Tool[] {
  const named = match.verb?.map((verb) => (isGlob(verb) ? undefined : catalogue.tools.closest(verb)?.source));
  const isNamed = anyVerb(match.verb ?? ["*"]);
  const tools = named?.every((tool) => tool !== undefined)
    ? named
    : Object.entries(config.tools).flatMap(([name, tool]) => (isGlob(name) || isNamed(name) ? tool : []));
  return tools.filter(({ kind }) => match.kind?.includes(kind) ?? true);
}

const limitCurrencies = new WeakMap<Clause, string | undefined>();

/** A limit's amount names no currency. It is that of the clause's `max_amount`, or the only one that its tools fix. */
export function limitCurrency(policy: Policy, clause: Clause): string | undefined {
  if (clause.match.max_amount) return clause.match.max_amount.currency;
  if (!limitCurrencies.has(clause)) {
    const currencies = coveredTools(policy, clause).map(({ amount, currency }) => amount && currency);
    const [only, ...others] = new Set(currencies.filter(isCurrencyCode));
    limitCurrencies.set(clause, others.length === 0 ? only : undefined);
  }
  return limitCurrencies.get(clause);
}
