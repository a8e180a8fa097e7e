import type { SecretDigest } from "./secrets.js";

/** This is all that is kept of one run. Every text in it is masked. */
export interface RunContext {
  requests: string[];
  /** These are in the order in which the gate learned of them. */
  steps: (SuppliedCall | ToolResult)[];
  secrets: SecretDigest[];
  /** A call could not be kept whole, so no later result can be told from an echo of it, and none is taken. */
  closed?: true;
}

export interface SuppliedCall {
  proposal: string;
  /** A reviewer reads this, as in `read_file(bill.txt)`. */
  call: string;
  supplied: string;
}

export interface ToolResult {
  proposal: string;
  call: string;
  trusted: string;
  text: string;
}

export const NO_CONTEXT: RunContext = { requests: [], steps: [], secrets: [] };

/** This stands between the fields of a call or a result, so that no value is found across two of them. */
export const SEPARATOR = "\0";
