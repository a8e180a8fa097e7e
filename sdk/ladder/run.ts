import type { Trigger } from "../../schemas/reasons.js";
import type { ProposalState } from "../../schemas/state.js";
import { type Abortable, Client, type NewRunEvent, newId } from "../client.js";
import { messageOf } from "../errors.js";
import { warn } from "../perform.js";
import { explain } from "../refusal.js";

/** The budget covers the whole run. A person who says to try again renews it. */
export interface Budget {
  attempts?: number;
  /** Workers' time, summed. Waiting for a person is free. */
  workMs?: number;
  /** What workers report with `spend`. */
  cost?: number;
}

export interface RunOptions extends Abortable {
  budget?: Budget;
  /** By default a random id. Give the same one after a restart, and the run still waits for its open question. */
  run?: string;
  /** How demanding the run is, in your own terms. By default `L1`. */
  level?: string;
  on_behalf_of?: string;
  client?: Client;
  onError?(error: unknown, run: string): void;
}

const OPTIONS = [
  { id: "retry", label: "Try again", consequence: "The workers start over with a new budget, and see your comment." },
  { id: "skip", label: "Skip this unit", consequence: "The unit stays undone, and the run goes on." },
];

/** What the units of one run share: its budget, its record on the bus, and the question that stops them all. */
export class Run {
  readonly id: string;
  readonly client: Client;
  spent = { attempts: 0, workMs: 0, cost: 0 };
  guidance?: string;
  /** Why the run has stopped for good. */
  stopped?: string;
  #started?: Promise<unknown>;
  #openQuestion?: Promise<unknown>;
  readonly #options: RunOptions;

  constructor(options: RunOptions) {
    this.#options = options;
    this.id = options.run ?? newId();
    this.client = options.client ?? new Client();
  }

  get leftMs(): number {
    return (this.#options.budget?.workMs ?? Infinity) - this.spent.workMs;
  }

  /** The part of the budget that is used up, if one is. */
  get exhausted(): keyof Budget | undefined {
    const parts = ["attempts", "workMs", "cost"] as const;
    return parts.find((part) => !(this.spent[part] < (this.#options.budget?.[part] ?? Infinity)));
  }

  /** Resolves once no question is open. */
  async unblocked(): Promise<void> {
    this.#started ??= this.#start();
    await this.#started;
    while (this.#openQuestion) await this.#openQuestion;
    this.#options.signal?.throwIfAborted();
  }

  /** The record is for analytics, so a gap in it is reported and stops no work. */
  record(event: NewRunEvent): Promise<void> {
    return this.client.reportRunEvent(this.id, event).catch((error) => this.reportError(error));
  }

  reportError(error: unknown): void {
    (this.#options.onError ?? warn)(error, this.id);
  }

  /** Asks one question at a time. Any result but `retry` or `skip` stops the run, and so does an expiry. */
  async ask(unit: string, trigger: Trigger, detail: string): Promise<"retry" | "skip" | undefined> {
    const spentBefore = this.spent;
    while (this.#openQuestion) await this.#openQuestion;
    if (this.stopped) return undefined;
    if (trigger === "budget_exhausted" && this.spent !== spentBefore) return "retry";
    const { on_behalf_of, signal } = this.#options;
    const question = {
      situation: truncate(`Unit ${JSON.stringify(unit)} of run ${JSON.stringify(this.id)} is stopped. ${detail}`, 8000),
      decision_required: "Should the workers try this unit again, skip it, or stop the run?",
      options: OPTIONS,
    };
    const asking = this.#applyAnswer(
      this.client.ask(question, { run: this.id, on_behalf_of, signals: [{ trigger }], signal }),
    );
    this.#openQuestion = asking.finally(() => (this.#openQuestion = undefined));
    await this.#openQuestion;
    return asking;
  }

  async #start(): Promise<void> {
    const { level = "L1", signal } = this.#options;
    const [pending] = await Promise.all([
      this.client.pending(this.id, { signal }).catch((error) => this.#fail(error)),
      this.record({ type: "run-started", level }),
    ]);
    const questions = pending?.filter(({ verdict }) => verdict.operation === null) ?? [];
    for (const { id } of questions) await this.#applyAnswer(this.client.wait(id, { signal }));
  }

  async #applyAnswer(waiting: Promise<ProposalState>): Promise<"retry" | "skip" | undefined> {
    const state = await waiting.catch((error) => this.#fail(error));
    if (!state) return undefined;
    const option = state.status === "answered" ? state.decision?.option : undefined;
    if (option === "retry") {
      this.spent = { attempts: 0, workMs: 0, cost: 0 };
      this.guidance = state.decision?.comment;
    }
    if (option === "retry" || option === "skip") return option;
    if (option === undefined || option === "stop") this.stopped = explain(state);
    return undefined;
  }

  #fail(error: unknown): undefined {
    this.stopped = `Nobody could be asked: ${messageOf(error)}`;
    if (!this.#options.signal?.aborted) this.reportError(error);
  }
}

export function truncate(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}
