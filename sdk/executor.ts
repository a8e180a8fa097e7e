import type { Redemption } from "../schemas/grant.js";
import type { JsonObject } from "../schemas/primitives.js";
import type { ToolCall } from "../schemas/proposal.js";
import { Client } from "./client.js";
import { BusError } from "./errors.js";
import { exactCopy } from "./exact-json.js";
import type { GuardResult } from "./guard.js";
import { type PerformOptions, perform, warn } from "./perform.js";
import { refusalFor } from "./refusal.js";

export interface ExecutorOptions<Value> extends PerformOptions<Value> {
  /** It needs an executor's key. By default, one made from ESCBUS_URL and ESCBUS_KEY. */
  client?: Client;
}

/**
 * For the service that holds the credentials: `fn` runs only for a grant that covers exactly this tool and these
 * arguments, and only once. Both come straight from the caller's request, so neither is trusted to be of its type.
 */
export function demandGrant<Args extends object, Value>(
  name: string,
  fn: (args: Args, context: Redemption & { signal: AbortSignal }) => Value | Promise<Value>,
  options: ExecutorOptions<NoInfer<Value>> = {},
): (grant: unknown, args: unknown, cwd?: string) => Promise<GuardResult<Value>> {
  const { client = new Client(), onError = warn, signal } = options;
  return async (grant, args, cwd) => {
    let action: ToolCall;
    let redemption: Redemption;
    try {
      if (typeof grant !== "string" || !grant) throw new BusError("grant_invalid", "The request carries no grant.");
      action = exactCopy({ tool: name, arguments: args as JsonObject, cwd });
      redemption = await client.redeem(grant, action, { signal });
    } catch (error) {
      const refusal = refusalFor(error);
      if (refusal.status === "error") onError(error, name);
      return refusal;
    }
    return perform(
      {
        action,
        run: (signal) => fn(action.arguments as Args, { ...redemption, signal }),
        report: (outcome) => client.reportOutcome(redemption.grant_id, outcome),
      },
      options,
    );
  };
}
