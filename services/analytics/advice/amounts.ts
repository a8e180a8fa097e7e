import Big from "big.js";
import type { Limit } from "../../../schemas/config.js";
import type { Operation } from "../../../schemas/verdict.js";
import { DAY_MS } from "../counting/buckets.js";

const MAX_TIMES_THE_MEDIAN = 3;

interface Call {
  operation: Operation;
  atMs: number;
}

export function amountOf({ operation }: Pick<Call, "operation">): Big {
  return new Big(operation.amount?.value ?? 0);
}

function greatest(amounts: readonly Big[]): Big {
  return amounts.reduce((most, amount) => (amount.gt(most) ? amount : most), new Big(0));
}

export function highestAmount(calls: readonly Call[]): string {
  return greatest(calls.map(amountOf)).toFixed();
}

/** One large approval among small ones is an exception, and must not become the rule. */
export function ofUsualAmount<Each extends Call>(calls: readonly Each[]): Each[] {
  const amounts = calls.map(amountOf).sort((a, b) => a.cmp(b));
  const median = amounts[Math.floor((amounts.length - 1) / 2)] ?? new Big(0);
  return calls.filter((call) => amountOf(call).lte(median.times(MAX_TIMES_THE_MEDIAN)));
}

/** Returns the most calls, and the greatest total, that any window of this many days holds. */
function busiest(sorted: readonly Call[], days: number): Limit {
  const window: Call[] = [];
  let [count, total, most] = [0, new Big(0), new Big(0)];
  for (const call of sorted) {
    window.push(call);
    total = total.plus(amountOf(call));
    for (let first = window[0]; first && first.atMs < call.atMs - days * DAY_MS; first = window[0]) {
      total = total.minus(amountOf(first));
      window.shift();
    }
    [count, most] = [Math.max(count, window.length), greatest([most, total])];
  }
  return { count, ...(sorted[0]?.operation.amount && { amount: most.toFixed() }), per: `${days}d`, by: "mandate" };
}

/** Allows no more in a day than on the busiest one, and no more over all their days than these calls came to. */
export function limitFor(calls: readonly Call[]): Limit | Limit[] {
  const sorted = calls.toSorted((a, b) => a.atMs - b.atMs);
  const days = Math.ceil(((sorted.at(-1)?.atMs ?? 0) - (sorted[0]?.atMs ?? 0)) / DAY_MS);
  return days > 1 ? [busiest(sorted, 1), busiest(sorted, days)] : busiest(sorted, 1);
}
