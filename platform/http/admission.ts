import { Refusal } from "../../schemas/errors.js";

const MIB = 1024 * 1024;

/** A key's bounds are far below the process's, so one that floods is refused long before the others are. */
const ADMISSION_LIMITS = {
  all: { requests: 20_000, bytes: 96 * MIB },
  key: { requests: 1000, bytes: 24 * MIB },
};

interface Load {
  requests: number;
  bytes: number;
}

function exceeds(load: Load, more: Load, limit: Load): boolean {
  return load.requests + more.requests > limit.requests || load.bytes + more.bytes > limit.bytes;
}

const OPENING_BRACKETS = Buffer.from("{[");
const BYTES_PER_CONTAINER = 64;
const UNWEIGHED_BYTES = 2048;

/** Estimates the heap that parsing adds: `{}` is two bytes of text and many of heap. One body alone always fits a key's bound. */
export function parsedWeight(body: Buffer | undefined): number {
  if (!body || body.length <= UNWEIGHED_BYTES) return 0;
  let containers = 0;
  for (const bracket of OPENING_BRACKETS) {
    for (let at = body.indexOf(bracket); at >= 0; at = body.indexOf(bracket, at + 1)) containers++;
  }
  return Math.min(containers * BYTES_PER_CONTAINER, ADMISSION_LIMITS.key.bytes / 2);
}

/** Bounds the requests in hand, long polls included, and with them every queue behind the routes. */
export class Admission {
  readonly #all: Load = { requests: 0, bytes: 0 };
  readonly #byCaller = new Map<string, Load>();

  /** Returns a refusal, or the function to call when the request is over. Zero `requests` adds bytes to one in hand. */
  admit(caller: string, bytes: number, requests = 1): Refusal | (() => void) {
    const own = this.#byCaller.get(caller) ?? { requests: 0, bytes: 0 };
    if (exceeds(own, { requests, bytes }, ADMISSION_LIMITS.key)) {
      return new Refusal("too_many_requests", "This key has too many requests in hand. Wait for some to finish.");
    }
    if (exceeds(this.#all, { requests, bytes }, ADMISSION_LIMITS.all)) {
      return new Refusal("unavailable", "This process has too many requests in hand. Send the same request again.");
    }
    const count = (sign: 1 | -1): void => {
      for (const load of [own, this.#all]) {
        load.requests += sign * requests;
        load.bytes += sign * bytes;
      }
      if (own.requests === 0 && own.bytes === 0) this.#byCaller.delete(caller);
      else this.#byCaller.set(caller, own);
    };
    count(1);
    return () => count(-1);
  }
}
