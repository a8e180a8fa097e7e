import { isolatingFaults } from "./isolate.js";

const MAX_BATCH = 256;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Lets concurrent requests share a commit. A lone request starts at once; those that come while a batch is in hand
 * form the next. `run` gives one result for each item, in order. The HTTP server's admission bounds the queue.
 */
export function batched<Item, Result>(run: (items: Item[]) => Promise<Result[]>): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let draining = false;

  async function settle(batch: readonly Waiting<Item, Result>[]): Promise<void> {
    const results = await run(batch.map(({ item }) => item));
    for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
  }

  async function drain(): Promise<void> {
    const batch = queue.splice(0, MAX_BATCH);
    try {
      await isolatingFaults(batch, settle, ({ reject }, error) => reject(error));
    } catch (outage) {
      // Those still queued would each wait out the same time-out. Tell them now.
      for (const { reject } of [...batch, ...queue.splice(0)]) reject(outage);
    }
    if (queue.length > 0) setImmediate(drain);
    else draining = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (!draining) setImmediate(drain);
      draining = true;
    });
}
