import Big from "big.js";

/** What a key has reserved in the last `perMs`. */
export interface Window {
  key: string;
  perMs: number;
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
  keepUntil: Date;
  /** The escalation whose ending releases it. A permit's reservation only slides out. */
  escalationId?: string;
  /** Released by any ending, and not only by one with no grant. */
  anyEnding: boolean;
}

/** The sliding windows of one batch, as each proposal in turn finds them. */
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

  reserve(key: string, amount: string, release?: { escalationId: string; anyEnding: boolean }): void {
    const totals = this.#byKey.get(key) ?? [];
    for (const total of totals) {
      total.count += 1;
      total.amount = total.amount.plus(Big(amount));
    }
    // If the clock was set back, a reservation must still fall after `since`, or it would never slide out.
    const atMs = Math.max(this.#now.getTime(), ...totals.map(({ since }) => since.getTime() + 1));
    const keepUntil = new Date(atMs + Math.max(...totals.map(({ perMs }) => perMs)));
    this.reservations.push({ key, at: new Date(atMs), amount, keepUntil, anyEnding: false, ...release });
  }
}
