import type { Logger } from "pino";

/** A deadline can be noticed this late. A vote or a redemption checks its own deadline exactly. */
export const DEADLINE_POLL_MS = 500;
/** A timer can fire this much early, and would then fire twice in one interval. */
const TIMER_SLACK_MS = 2;

/** Timers that wait for a multiple of their interval fire together. Waking up is most of what an idle process costs. */
export function untilNextBeat(intervalMs: number): number {
  return intervalMs - (performance.now() % intervalMs) + TIMER_SLACK_MS;
}

/** Does one round of due work, and returns true if more is waiting. */
export type Tick = () => Promise<boolean> | Promise<void>;

/** Runs a tick at an interval, and never two at once. Deadlines are rows, so a missed or failed tick loses nothing. */
export class Poller {
  readonly #intervalMs: number;
  readonly #tick: Tick;
  readonly #log: Logger;
  #state: "new" | "started" | "stopped" = "new";
  #timer?: NodeJS.Timeout;
  #running?: Promise<void>;
  #again = false;
  #failing = false;

  constructor(intervalMs: number, tick: Tick, log: Logger) {
    this.#intervalMs = intervalMs;
    this.#tick = tick;
    this.#log = log;
  }

  start(): void {
    if (this.#state !== "new") return;
    this.#state = "started";
    this.wake();
  }

  /** Runs a tick now, or right after the one that is running. */
  wake(): void {
    if (this.#state !== "started") return;
    this.#again = true;
    clearTimeout(this.#timer);
    this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#state = "stopped";
    clearTimeout(this.#timer);
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#again && this.#state === "started") {
      this.#again = false;
      if (await this.#tickOnce()) this.#again = true;
    }
    this.#running = undefined;
    if (this.#state === "started") this.#timer = setTimeout(() => this.wake(), untilNextBeat(this.#intervalMs));
  }

  async #tickOnce(): Promise<boolean> {
    try {
      const more = await this.#tick();
      this.#failing = false;
      return more === true;
    } catch (err) {
      // An outage is logged once, and not at every tick.
      if (!this.#failing) this.#log.warn({ err }, "background work failed, and will be tried again");
      this.#failing = true;
      return false;
    }
  }
}
