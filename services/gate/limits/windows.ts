import type Big from "big.js";

/** A window holds what a key has reserved in the last `perMs`. */
export interface Window {
  key: string;
  perMs: number;
  /** Amounts that were reserved in another currency, before the limit was edited, count only as calls. */
  currency?: string;
}

export interface Total extends Window {
  since: Date;
  count: number;
  amount: Big;
}

export interface Reservation {
  key: string;
  at: Date;
  amount: string;
  /** A plain number has none, and nor has a reservation from before currencies were stored. Both count in any window. */
  currency?: string;
  keepUntil: Date;
  /** An ending with this id can release it. The id is derived from the proposal's, so a permit has one too. */
  escalationId?: string;
  /** If this is set, an approval releases it too. */
  anyEnding: boolean;
}

/** Holds the sliding windows of one batch, as each proposal in turn finds them. */
export class Windows {
  readonly totals: readonly Total[];
  readonly reservations: Reservation[] = [];
  readonly #byKey = new Map<string, Total[]>();
  readonly #now: Date;

  constructor(totals: readonly Total[], now: Date) {
    this.totals = totals;
    this.#now = now;
    for (const total of totals) this.#byKey.set(total.key, [...(this.#byKey.get(total.key) ?? []), total]);
  }

  used({ key, perMs }: Window): Total {
    const total = this.#byKey.get(key)?.find((each) => each.perMs === perMs);
    if (!total) throw new Error("A window was not loaded");
    return total;
  }

  reserve(reservation: Omit<Reservation, "at" | "keepUntil">): void {
    const totals = this.#byKey.get(reservation.key) ?? [];
    for (const total of totals) {
      total.count += 1;
      total.amount = total.amount.plus(reservation.amount);
    }
    // If the clock was set back, a reservation must still fall after `since`, or it would never slide out.
    const atMs = Math.max(this.#now.getTime(), ...totals.map(({ since }) => since.getTime() + 1));
    const keepUntil = new Date(atMs + Math.max(...totals.map(({ perMs }) => perMs)));
    this.reservations.push({ ...reservation, at: new Date(atMs), keepUntil });
  }
}
