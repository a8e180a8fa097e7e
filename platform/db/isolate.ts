import { DatabaseUnavailable } from "./database.js";

/** These are PostgreSQL's codes for a transaction that we left idle for too long, and for a statement that ran too long. */
const IDLE_TIMEOUT = "25P03";
const STATEMENT_TIMEOUT = "57014";

/**
 * Runs `work` on all items. If an item makes it fail, the batch is halved until that item stands alone and goes to
 * `onFault`, so that one bad item never fails the others. A batch that times out is split too, because the same batch
 * would time out again. An outage is no item's fault, and is thrown.
 */
export async function isolatingFaults<Item>(
  items: readonly Item[],
  work: (items: readonly Item[]) => Promise<void>,
  onFault: (item: Item, error: unknown) => void,
): Promise<void> {
  async function inHalves(part: readonly Item[]): Promise<void> {
    await attempt(part.slice(0, part.length >> 1));
    await attempt(part.slice(part.length >> 1));
  }

  async function attempt(part: readonly Item[], isRetry = false): Promise<void> {
    if (part.length === 0) return;
    try {
      await work(part);
    } catch (error) {
      if (!(error instanceof DatabaseUnavailable)) {
        return part.length === 1 ? onFault(part[0] as Item, error) : inHalves(part);
      }
      const code = (error.cause as { code?: string } | undefined)?.code;
      if (part.length > 1 && (code === IDLE_TIMEOUT || code === STATEMENT_TIMEOUT)) {
        // One item goes first, so that a database that is too slow for anything is found out after one more time-out.
        await attempt(part.slice(0, 1));
        return inHalves(part.slice(1));
      }
      if (code !== IDLE_TIMEOUT) throw error;
      // The process may have been suspended, so the item is blamed only the second time.
      return isRetry ? onFault(part[0] as Item, new Error("It took too long.", { cause: error })) : attempt(part, true);
    }
  }

  await attempt(items);
}
