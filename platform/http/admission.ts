import { Refusal } from "../../schemas/errors.js";

const MIB = 1024 * 1024;

/** For the whole process, and for each key: one that floods is refused long before the others are. */
export const ADMISSION_LIMITS = {
  all: { requests: 20_000, bytes: 96 * MIB },
  key: { requests: 1000, bytes: 24 * MIB },
};

interface Load {
  requests: number;
  bytes: number;
}

function exceeds(load: Load, bytes: number, limit: Load): boolean {
  return load.requests >= limit.requests || load.bytes + bytes > limit.bytes;
}

/** Bounds the requests in hand, long polls included, and with them every queue behind the routes. */
export class Admission {
  readonly #all: Load = { requests: 0, bytes: 0 };
  readonly #byCaller = new Map<string, Load>();

  /** A refusal, or the function to call when the request is over. */
  admit(caller: string, bytes: number): Refusal | (() => void) {
    const own = this.#byCaller.get(caller) ?? { requests: 0, bytes: 0 };
    if (exceeds(own, bytes, ADMISSION_LIMITS.key)) {
      return new Refusal("too_many_requests", "This key has too many requests in hand. Wait for some to finish.");
    }
    if (exceeds(this.#all, bytes, ADMISSION_LIMITS.all)) {
      return new Refusal("unavailable", "This process has too many requests in hand. Send the same request again.");
    }
    const count = (sign: 1 | -1): void => {
      for (const load of [own, this.#all]) {
        load.requests += sign;
        load.bytes += sign * bytes;
      }
      if (own.requests === 0) this.#byCaller.delete(caller);
      else this.#byCaller.set(caller, own);
    };
    count(1);
    return () => count(-1);
  }
}
