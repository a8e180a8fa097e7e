import type { FAIL_CLOSED_CODES } from "../schemas/reasons.js";
import { shortened, visibleLine } from "../schemas/visible.js";

/** Thrown by whatever can't read or evaluate an action. It is no Error, because a stack trace costs more than a verdict. */
export class Denial {
  constructor(
    readonly code: (typeof FAIL_CLOSED_CODES)[number],
    readonly message: string,
  ) {}
}

/** A name that someone else chose, fit to stand in a sentence. */
export function quoted(name: string): string {
  return `"${visibleLine(shortened(name, 256))}"`;
}
