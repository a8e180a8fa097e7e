import { randomUUID } from "node:crypto";
import { failureOf, type Note, SendFailure } from "./channel.js";
import type { Channels, Surroundings } from "./channels.js";
import { digestOf, FLOOD_WINDOW_MS, MAX_DIGESTED, overflowOf } from "./flood.js";
import { nextNotice } from "./notices.js";
import { type Errand, failed, idle, type Outcome, postponed, retried, sent } from "./outcomes.js";
import type { Progress } from "./progress.js";
import { claimDue, claimHeld, type Delivery, type Lease, renewLease, settleDeliveries } from "./queue.js";
import { readMatters, readProgress } from "./store.js";
import { maskTokens } from "./tokens.js";
import type { Matter } from "./view.js";

const DELIVERIES_A_ROUND = 16;
/** Short, so that a dead process's messages soon go out, and renewed for as long as a slow send takes. */
const LEASE_MS = 8000;
const RENEW_EVERY_MS = 2000;

export type Tally = (result: "sent" | "retried" | "failed") => void;

/** Sends the due deliveries of one channel, a round at a time. No transaction is open while it waits on the outside. */
export class Courier {
  readonly #name: string;
  readonly #context: Surroundings;
  readonly #channels: Channels;
  readonly #tally: Tally;
  readonly #nextMessageAtMs = new Map<string, number>();
  #pausedUntilMs = 0;
  #failing = false;

  constructor(name: string, context: Surroundings, channels: Channels, tally: Tally) {
    this.#name = name;
    this.#context = context;
    this.#channels = channels;
    this.#tally = tally;
  }

  /** True if another round should follow at once. */
  async round(): Promise<boolean> {
    const { db, clock, commit } = this.#context;
    const now = clock.now();
    if (now.getTime() < this.#pausedUntilMs) return false;
    const lease = { id: randomUUID(), until: new Date(now.getTime() + LEASE_MS) };
    const claimed = await claimDue(db, this.#name, lease, now, DELIVERIES_A_ROUND);
    if (claimed.length === 0) return false;

    const held = claimed.filter((delivery) => delivery.held);
    const single = claimed.filter((delivery) => !delivery.held && !delivery.note);
    const renewal = setInterval(() => this.#renew(lease), RENEW_EVERY_MS);
    const outcomes = (
      await Promise.all([
        this.#tellEach(single),
        ...claimed.flatMap((delivery) => (delivery.note ? this.#sendNote(delivery, delivery.note) : [])),
        ...[...new Set(held.map(({ recipient }) => recipient))].map((name) => this.#sendDigest(name, held, lease)),
      ]).finally(() => clearInterval(renewal))
    ).flat();
    await commit(async (tx) => {
      const settled = outcomes.map((outcome) => outcome.settled);
      settleDeliveries(tx, settled, lease, clock.now());
      for (const { events } of outcomes) tx.emit(...events);
    });
    // A channel that is down is tried at the pace of the poll, however much waits for it.
    return outcomes.some(({ settled }) => settled.failures === 0);
  }

  #renew(lease: Lease): void {
    const { db, clock, log } = this.#context;
    renewLease(db, this.#name, lease, new Date(clock.now().getTime() + LEASE_MS)).catch((err: unknown) =>
      log.warn({ err, channel: this.#name }, "a lease could not be renewed, so a message may be sent twice"),
    );
  }

  #errands<Known extends Progress>(deliveries: Delivery[], known: Map<string, Known>): [Errand<Known>[], Outcome[]] {
    const now = this.#context.clock.now();
    const errands: Errand<Known>[] = [];
    const nothingOwed: Outcome[] = [];
    for (const delivery of deliveries) {
      const progress = known.get(delivery.escalationId);
      const notice = progress && nextNotice(progress, delivery, delivery.told, now);
      if (!notice || !progress.routing) nothingOwed.push(idle(delivery));
      else if (delivery.held && notice.kind !== "ask") nothingOwed.push(postponed(idle(delivery).settled, now));
      else errands.push({ delivery, notice, progress: { ...progress, routing: progress.routing } });
    }
    return [errands, nothingOwed];
  }

  async #tellEach(deliveries: Delivery[]): Promise<Outcome[]> {
    if (deliveries.length === 0) return [];
    const { db, clock } = this.#context;
    // Read after the claim: a change that this misses has also raised the revision, and so brings the row back.
    const [errands, nothingOwed] = this.#errands(deliveries, await readMatters(db, escalationIdsOf(deliveries)));
    const now = clock.now();
    const overflow = this.#channels.named(this.#name).digest && (await overflowOf(db, this.#name, errands, now));
    const digestAt = new Date(now.getTime() + FLOOD_WINDOW_MS);
    const outcomes = errands.map((errand) =>
      overflow?.has(errand) ? postponed({ ...errand.delivery, held: true }, digestAt) : this.#tell(errand),
    );
    return [...nothingOwed, ...(await Promise.all(outcomes))];
  }

  async #tell(errand: Errand<Matter>): Promise<Outcome> {
    const { delivery, notice, progress } = errand;
    const { clock } = this.#context;
    const laterAt = notice.kind === "update" ? undefined : this.#takeTurn(delivery.recipient);
    // An ask that waits its turn is counted now, so that those behind it go to the digest at once.
    const askedAt = notice.kind === "ask" ? clock.now() : delivery.askedAt;
    if (laterAt) return postponed({ ...delivery, askedAt }, laterAt);
    const channel = this.#channels.named(this.#name);
    const result = await this.#attempt(delivery, () =>
      channel.tell(delivery.recipient, notice, progress, delivery.told),
    );
    return result instanceof SendFailure
      ? failed(errand, result, this.#channels.reach(), clock.now())
      : sent(errand, result, clock.now());
  }

  async #sendDigest(recipient: string, held: Delivery[], lease: Lease): Promise<Outcome[]> {
    const { db, clock } = this.#context;
    const rest = await claimHeld(db, { channel: this.#name, recipient }, lease, clock.now(), MAX_DIGESTED);
    const deliveries = [...held.filter((delivery) => delivery.recipient === recipient), ...rest];
    const [errands, nothingOwed] = this.#errands(deliveries, await readProgress(db, escalationIdsOf(deliveries)));
    if (!errands[0]) return nothingOwed;
    const digest = await digestOf(db, errands);
    const result = await this.#attempt(errands[0].delivery, async () =>
      this.#channels.named(this.#name).digest?.(recipient, digest),
    );
    const [now, reach] = [clock.now(), this.#channels.reach()];
    const outcomes = errands.map((errand) =>
      result instanceof SendFailure ? failed(errand, result, reach, now) : sent(errand, undefined, now),
    );
    return [...nothingOwed, ...outcomes];
  }

  async #sendNote(delivery: Delivery, note: Note): Promise<Outcome> {
    const { clock } = this.#context;
    if (clock.now().getTime() >= Date.parse(note.expiresAt)) return idle(delivery);
    const result = await this.#attempt(delivery, async () =>
      this.#channels.named(this.#name).note?.(delivery.recipient, maskTokens(note)),
    );
    return result instanceof SendFailure && !result.permanent ? retried(delivery, result, clock.now()) : idle(delivery);
  }

  /** When to come back, if this recipient has only just had a message. */
  #takeTurn(recipient: string): Date | undefined {
    const { spacingMs } = this.#channels.named(this.#name);
    if (!spacingMs) return undefined;
    const nowMs = this.#context.clock.now().getTime();
    const turnAtMs = this.#nextMessageAtMs.get(recipient) ?? 0;
    if (nowMs < turnAtMs) return new Date(turnAtMs);
    this.#nextMessageAtMs.set(recipient, nowMs + spacingMs);
    return undefined;
  }

  async #attempt<Result>(delivery: Delivery, send: () => Promise<Result>): Promise<Result | SendFailure> {
    const { log, clock } = this.#context;
    try {
      const result = await send();
      this.#tally("sent");
      this.#failing = false;
      return result;
    } catch (error) {
      const failure = failureOf(error);
      const { permanent, retryAfterMs = 0, message } = failure;
      this.#tally(permanent ? "failed" : "retried");
      // `Retry-After` speaks for the whole channel, not for one message.
      this.#pausedUntilMs = Math.max(this.#pausedUntilMs, clock.now().getTime() + retryAfterMs);
      const about = { channel: this.#name, recipient: delivery.recipient, escalation_id: delivery.escalationId };
      if (permanent) log.warn(about, `a message can't be delivered. ${message}`);
      else if (!this.#failing) log.warn(about, `a message could not be delivered, and will be tried again. ${message}`);
      this.#failing ||= !permanent;
      return failure;
    }
  }
}

function escalationIdsOf(deliveries: readonly Delivery[]): string[] {
  return deliveries.map(({ escalationId }) => escalationId);
}
