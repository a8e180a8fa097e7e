import { BUILT_IN_KINDS, type Config, type Tool } from "../schemas/config.js";
import { Currency } from "../schemas/primitives.js";
import { compileExpression, type Expression } from "./cel.js";
import { digestOf } from "./digest.js";
import { anyGlob, GlobTable, type TextTest } from "./glob.js";

export interface CompiledTool {
  source: Tool;
  target?: Expression;
  counterparties: Expression[];
  amount?: Expression;
  currency?: Expression | string;
  filter?: Expression;
  patch?: Expression;
  shell?: Expression;
  facts?: Expression;
  trusted: Expression[];
}

export interface Catalogue {
  version: string;
  kinds: ReadonlySet<string>;
  tools: GlobTable<CompiledTool>;
  /** It takes a lower-case name, as a clause's `verb` does, so that `SEND_MONEY` can't be declared in place of `send_money`. */
  hasVerb: TextTest;
}

export function compileCatalogue({ tools, kinds }: Config): Catalogue {
  const compiled = new Map<string, Expression>();
  const expression = (source: string): Expression => {
    const result = compiled.get(source) ?? compileExpression(source);
    compiled.set(source, result);
    return result;
  };
  const optional = (source?: string): Expression | undefined => (source === undefined ? undefined : expression(source));
  const compileTool = (tool: Tool): CompiledTool => ({
    source: tool,
    target: optional(tool.target),
    counterparties: [tool.counterparty ?? []].flat().map(expression),
    amount: optional(tool.amount),
    currency: isCurrencyCode(tool.currency) ? tool.currency : optional(tool.currency),
    filter: optional(tool.filter),
    patch: optional(tool.patch),
    shell: optional(tool.shell),
    facts: optional(tool.facts),
    trusted: (tool.trusted ?? []).map(expression),
  });
  const entries = Object.entries(tools);
  return {
    // The tools are hashed as a list, because the order of globs matters and a canonical object has none.
    version: digestOf({ tools: entries, kinds }),
    kinds: new Set([...BUILT_IN_KINDS, ...kinds]),
    tools: new GlobTable(entries.map(([name, tool]) => [name, compileTool(tool)])),
    hasVerb: anyGlob(entries.map(([name]) => name.toLowerCase())),
  };
}

export function isCurrencyCode(text: string | undefined): boolean {
  return Currency.safeParse(text).success;
}
