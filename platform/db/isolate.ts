import { DatabaseUnavailable } from "./database.js";

/**
 * Runs `work` on all items. If an item makes it fail, the batch is halved until that item stands alone and goes to
 * `onFault`, so that one bad item never fails the others. An outage is nobody's fault, and is thrown.
 */
export async function isolatingFaults<Item>(
  items: readonly Item[],
  work: (items: readonly Item[]) => Promise<void>,
  onFault: (item: Item, error: unknown) => void,
): Promise<void> {
  if (items.length === 0) return;
  try {
    await work(items);
  } catch (error) {
    if (error instanceof DatabaseUnavailable) throw error;
    if (items.length === 1) return onFault(items[0] as Item, error);
    const middle = items.length >> 1;
    await isolatingFaults(items.slice(0, middle), work, onFault);
    await isolatingFaults(items.slice(middle), work, onFault);
  }
}
