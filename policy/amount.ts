import Big from "big.js";
import { Denial } from "./denial.js";

const DECIMAL = /^\d{1,30}(\.\d{1,30})?$/;

/** Returns the exact value of a number or a decimal string that is not negative and has at most 30 digits on each side of the point. */
export function exactAmount(value: unknown): Big | undefined {
  if (typeof value === "number") {
    if (!Number.isFinite(value) || value < 0) return undefined;
    const amount = new Big(Math.abs(value));
    return amount.e < 30 && amount.c.length - amount.e <= 31 ? amount : undefined;
  }
  const text = typeof value === "bigint" ? String(value) : value;
  return typeof text === "string" && DECIMAL.test(text) ? new Big(text) : undefined;
}

export function isUnsafeNumber(value: number): boolean {
  return !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
}

export function unsafeNumber(where: string): Denial {
  return new Denial(
    "unsafe_number",
    `${where} holds a number of 2^53 or more in size, which JSON readers round. Send it as a string.`,
  );
}

export function invalidAmount(): Denial {
  return new Denial(
    "invalid_amount",
    'The amount is not valid. Send a number or a decimal string such as "12.50": not negative, and with at most 30 digits on each side of the point.',
  );
}

export function sumOf(values: readonly unknown[]): Big {
  const total = values.map(requiredAmount).reduce((sum, amount) => sum.plus(amount));
  if (total.e >= 30) throw invalidAmount();
  return total;
}

function requiredAmount(value: unknown): Big {
  if (typeof value === "number" && Number.isFinite(value) && value > Number.MAX_SAFE_INTEGER) {
    throw unsafeNumber("The amount");
  }
  const amount = exactAmount(value);
  if (!amount) throw invalidAmount();
  return amount;
}
