import type { CelValue } from "@bufbuild/cel";
import type { Origin } from "../../schemas/origins.js";

type Lookup = (value: CelValue) => Origin;

// The library binds functions when an expression is compiled, so `origin()` finds the current run through this.
let current: Lookup | undefined;

export function originOf(value: CelValue): Origin {
  return current?.(value) ?? "unknown";
}

export function withOriginLookup<Result>(lookup: Lookup, run: () => Result): Result {
  current = lookup;
  try {
    return run();
  } finally {
    current = undefined;
  }
}
