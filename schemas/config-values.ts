import { z } from "zod";
import { Currency } from "./primitives.js";

export const Cel = z.string().min(1).max(4000);
export const Words = z.array(z.string().min(1)).min(1);
export const Share = z.number().min(0).max(1);

const DECIMAL_REMEDY = 'must be an amount such as "12.50": digits with a point, and no sign, comma or symbol';
export const Decimal = z.union(
  [
    z.string().regex(/^\d{1,30}(\.\d{1,30})?$/, DECIMAL_REMEDY),
    z.number().min(0, DECIMAL_REMEDY).max(Number.MAX_SAFE_INTEGER, "must be in quotes to be exact"),
  ],
  DECIMAL_REMEDY,
);
export const Money = z.strictObject(
  { value: Decimal.describe("Compared exactly."), currency: Currency.describe("Three capitals.") },
  { error: ({ code }) => (code === "invalid_type" ? 'must be like { value: "100", currency: EUR }' : undefined) },
);
