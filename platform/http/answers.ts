import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";
import { Refusal } from "../../schemas/errors.js";
import type { ApiRoute } from "../../schemas/routes/route.js";
import { whenOver } from "./request-end.js";

const MIB = 1024 * 1024;
/** A key's reads wait while its answers, unsent or being built, would come to more than this. */
const READ_BUDGET_BYTES = 8 * MIB;
const MAX_UNSENT_BYTES = { key: 24 * MIB, all: 96 * MIB };
/** An answer this small is never refused, so that no redemption is lost. The bound on requests limits their number. */
const SMALL_ANSWER_BYTES = 16 * 1024;
const SEND_WITHIN_MS = 30_000;

const KEY_IS_FULL = new Refusal(
  "too_many_requests",
  "This key has too many answers that it has not read. Read them, then send the same request again.",
);
const PROCESS_IS_FULL = new Refusal(
  "unavailable",
  "This process has too many answers that nobody has read. Send the same request again.",
);

/**
 * Says how much of its key's budget a route takes while its answer is built. A write's answer is about as large as its
 * body, which admission has counted, and a long poll builds nothing while it waits.
 */
export function expectedBytes({ method, roles, query }: ApiRoute): number {
  if (method !== "GET" || roles.length === 0 || query?.shape.wait) return 0;
  return query?.shape.limit ? 3 * MIB : MIB / 2;
}

interface Account {
  bytes: number;
  waiting: { bytes: number; start(): void }[];
}

/** Bounds the memory that answers hold, so that a client that asks and never reads delays only itself. */
export class Answers {
  readonly #accounts = new Map<string, Account>();
  readonly #sendWithinMs: number;
  #unsentBytes = 0;

  constructor(sendWithinMs = SEND_WITHIN_MS) {
    this.#sendWithinMs = sendWithinMs;
  }

  /** Waits until the caller has room for an answer, and gives the function to call once that is built. */
  reserve(caller: string, bytes: number): Promise<() => void> {
    return new Promise((resolve) => {
      this.#accountOf(caller).waiting.push({ bytes, start: () => resolve(() => this.#add(caller, -bytes)) });
      this.#add(caller, 0);
    });
  }

  /** Counts an answer until it has been sent, or returns the refusal to send in its place. */
  send(caller: string, reply: FastifyReply, payload: unknown): Refusal | undefined {
    this.#disconnectIfSlow(reply, payload);
    const bytes = typeof payload === "string" || Buffer.isBuffer(payload) ? Buffer.byteLength(payload) : 0;
    if (bytes <= SMALL_ANSWER_BYTES) return undefined;
    if ((this.#accounts.get(caller)?.bytes ?? 0) >= MAX_UNSENT_BYTES.key) return KEY_IS_FULL;
    if (this.#unsentBytes >= MAX_UNSENT_BYTES.all) return PROCESS_IS_FULL;
    const count = (change: number): void => {
      this.#unsentBytes += change;
      this.#add(caller, change);
    };
    count(bytes);
    whenOver(reply, () => count(-bytes));
    return undefined;
  }

  #disconnectIfSlow(reply: FastifyReply, payload: unknown): void {
    const disconnect = (): void => void reply.request.raw.socket.destroy();
    const startTimer = (): void => {
      const timer = setTimeout(disconnect, this.#sendWithinMs);
      whenOver(reply, () => clearTimeout(timer));
    };
    // A stream may be of any length, so it only has to keep moving. A pipelined answer's time starts with its turn.
    if (payload instanceof Readable) reply.raw.setTimeout(this.#sendWithinMs, disconnect);
    else if (reply.raw.socket) startTimer();
    else reply.raw.once("socket", startTimer);
  }

  #accountOf(caller: string): Account {
    const account = this.#accounts.get(caller) ?? { bytes: 0, waiting: [] };
    this.#accounts.set(caller, account);
    return account;
  }

  #add(caller: string, bytes: number): void {
    const account = this.#accountOf(caller);
    account.bytes += bytes;
    for (let next = account.waiting[0]; next && account.bytes + next.bytes <= READ_BUDGET_BYTES; ) {
      account.bytes += next.bytes;
      next.start();
      account.waiting.shift();
      next = account.waiting[0];
    }
    if (account.bytes === 0) this.#accounts.delete(caller);
  }
}
