import { isolatingFaults } from "./isolate.js";

const MAX_BATCH_ITEMS = 256;
const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const MAX_BYTES_PER_CALLER = 256 * 1024;

/** A share says whose an item is, and about how many bytes it makes the database read or write. */
export interface Share {
  caller: string;
  bytes: number;
}

interface Waiting<Item, Result> {
  item: Item;
  bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Callers that get into this batch move to the end of the map, so that the next batch starts with the others. */
function takeBatch<Each extends { bytes: number }>(queues: Map<string, Each[]>): Each[] {
  const batch: Each[] = [];
  let batchBytes = 0;
  for (const [caller, queue] of [...queues]) {
    if (batch.length >= MAX_BATCH_ITEMS || batchBytes >= MAX_BATCH_BYTES) break;
    let [taken, bytes] = [0, 0];
    for (const waiting of queue) {
      if (batch.length + taken >= MAX_BATCH_ITEMS || bytes >= MAX_BYTES_PER_CALLER) break;
      taken += 1;
      bytes += waiting.bytes;
    }
    batch.push(...queue.splice(0, taken));
    batchBytes += bytes;
    queues.delete(caller);
    if (queue.length > 0) queues.set(caller, queue);
  }
  return batch;
}

/**
 * Lets concurrent requests share a commit. A lone request starts at once; those that come while a batch is in hand
 * form the next. `run` gives one result for each item, in order. With `shareOf`, nobody waits behind another caller's
 * backlog, and each caller's own items stay in order. The HTTP server's admission bounds the queues.
 */
export function batched<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  shareOf: (item: Item) => Share = () => ({ caller: "", bytes: 0 }),
): (item: Item) => Promise<Result> {
  const queues = new Map<string, Waiting<Item, Result>[]>();
  let draining = false;

  async function settle(batch: readonly Waiting<Item, Result>[]): Promise<void> {
    const results = await run(batch.map(({ item }) => item));
    for (const [index, { resolve }] of batch.entries()) resolve(results[index] as Result);
  }

  async function drain(): Promise<void> {
    const batch = takeBatch(queues);
    try {
      await isolatingFaults(batch, settle, ({ reject }, error) => reject(error));
    } catch (outage) {
      // Those still queued would each wait out the same time-out, so they are told now.
      for (const { reject } of [batch, ...queues.values()].flat()) reject(outage);
      queues.clear();
    }
    if (queues.size > 0) setImmediate(drain);
    else draining = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      const { caller, bytes } = shareOf(item);
      const queue = queues.get(caller) ?? [];
      queue.push({ item, bytes, resolve, reject });
      queues.set(caller, queue);
      if (!draining) setImmediate(drain);
      draining = true;
    });
}
