import type { NewEvent } from "../../schemas/events/envelope.js";
import type { Database, TransactionOptions } from "../db/database.js";
import { Poller } from "../db/poller.js";
import { Waiters } from "../db/waiters.js";
import type { BusMetrics } from "../telemetry/bus-metrics.js";
import { consumeBatch } from "./consumer.js";
import type { CrashPoints } from "./crash-points.js";
import { type OutboxRow, writeOutbox } from "./outbox.js";
import type { RecordOpener } from "./record-opener.js";
import { Relay } from "./relay.js";
import type { Commit, Consumer, Service, ServiceContext } from "./service.js";
import { Shortcut } from "./shortcut.js";
import type { BusRecord, ReceivedRecord, Subscription, Transport } from "./transport.js";

/** What all services of one process share. */
export interface Shared {
  common: Omit<ServiceContext, "db" | "waiters" | "commit" | "consume" | "every" | "onStop">;
  db: Database;
  transport: Transport;
  busMetrics: BusMetrics;
  reach: CrashPoints;
  open: RecordOpener;
  /** By event, the service of this process that awaits it. */
  awaiting: Map<string, ServiceHost>;
}

/** Runs one service: its commits and their relay, its consumer and its background work. */
export class ServiceHost {
  readonly service: Service;
  readonly relay: Relay;
  readonly waiters: Waiters;
  subscription?: Subscription;
  readonly #shared: Shared;
  readonly #context: ServiceContext;
  readonly #pollers: Poller[] = [];
  readonly #stopActions: (() => Promise<void> | void)[] = [];
  #consumer?: Consumer;
  #shortcut?: Shortcut;

  constructor(service: Service, shared: Shared) {
    const { common, db, transport, reach } = shared;
    const { clock, keys } = common;
    const log = common.log.child({ service: service.name });
    const signingKey = keys.issue({ role: "service", name: service.name });
    this.service = service;
    this.relay = new Relay({ service: service.name, signingKey, db, transport, clock, log, reach });
    this.waiters = new Waiters(db, `escbus_${service.name}`);
    this.#shared = shared;
    this.#context = {
      ...common,
      db,
      log,
      waiters: this.waiters,
      commit: (work, options) => this.#commit(work, options),
      consume: (consumer) => {
        this.#consumer = consumer;
      },
      every: (intervalMs, tick) => {
        const poller = new Poller(intervalMs, tick, log);
        this.#pollers.push(poller);
        return poller;
      },
      onStop: (action) => void this.#stopActions.push(action),
    };
  }

  async declare(): Promise<void> {
    await this.service.start(this.#context);
    await this.waiters.listen();
  }

  async begin(): Promise<void> {
    this.relay.start();
    for (const poller of this.#pollers) poller.start();
    const consumer = this.#consumer;
    if (!consumer) return;
    if (consumer.awaited) {
      const { open, awaiting } = this.#shared;
      // What can't be used is left for the bus's copy, whose dead letter has a place in a topic.
      this.#shortcut = new Shortcut(
        async (records) => (await consumeBatch(this.service.name, this.#context, consumer, records, open)).length === 0,
      );
      for (const name of consumer.awaited) awaiting.set(name, this);
    }
    this.subscription = await this.#shared.transport.subscribe({
      group: this.service.name,
      topics: this.service.reads,
      lingerMs: consumer.lingerMs,
      handle: (records) => this.#handle(consumer, records),
    });
  }

  async stop(): Promise<void> {
    const stopping = [...this.#pollers, this.subscription, this.#shortcut].map((part) => part?.stop());
    await Promise.allSettled([...stopping, ...this.#stopActions.map(async (action) => action())]);
    await this.relay.stop();
  }

  async #handle(consumer: Consumer, records: ReceivedRecord[]): Promise<void> {
    const { transport, busMetrics, reach, open } = this.#shared;
    const { name } = this.service;
    const rest = (await this.#shortcut?.rest(records)) ?? records;
    const deadLetters = await consumeBatch(name, this.#context, consumer, rest, open);
    if (deadLetters.length > 0) await transport.publish(deadLetters);
    busMetrics.handled(name, records.length, deadLetters.length);
    reach(`${name}:before-offset`);
  }

  /** While the bus is down there is no shortcut, or a reviewer's time would run while no notifier could hear of it. */
  #dispatch(events: readonly NewEvent[], rows: readonly OutboxRow[]): void {
    let records: BusRecord[] | undefined;
    let hurried = false;
    for (const [index, { name, unhurried }] of events.entries()) {
      if (unhurried) continue;
      const reader = this.relay.failing ? undefined : this.#shared.awaiting.get(name);
      const shortcut = reader?.subscription?.ready() ? reader.#shortcut : undefined;
      if (shortcut) records ??= this.relay.recordsOf(rows);
      if (!shortcut?.take(records?.[index] as BusRecord)) hurried = true;
    }
    this.relay.send(rows, !hurried);
  }

  async #commit<Result>(work: (tx: Commit) => Promise<Result>, options?: TransactionOptions): Promise<Result> {
    const { db, reach } = this.#shared;
    const { name } = this.service;
    const events: NewEvent[] = [];
    const afterwards: (() => void)[] = [];
    let rows: OutboxRow[] = [];
    const result = await db.transaction(async (tx) => {
      const value = await work({
        query: (text, params) => tx.query(text, params),
        write: (text, params) => tx.write(text, params),
        script: (text) => tx.script(text),
        emit: (...more) => void events.push(...more),
        afterCommit: (action) => void afterwards.push(action),
      });
      rows = writeOutbox(tx, name, events, this.#context.clock.now());
      reach(`${name}:before-commit`);
      return value;
    }, options);
    reach(`${name}:after-commit`);
    this.#dispatch(events, rows);
    // The commit stands whatever these do. Throwing now would have the caller run the work again.
    for (const action of afterwards) {
      try {
        action();
      } catch (err) {
        this.#context.log.error({ err }, "an action after a commit failed");
      }
    }
    return result;
  }
}
