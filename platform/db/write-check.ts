import { DatabaseUnavailable, sqlState } from "./database.js";

/** These SQLSTATEs are a full disk, an I/O error, a disk quota (which comes as an internal error) and a read-only server. */
const STORAGE_FAULT = /^(53100|58|XX|25006)/;
/** After such a fault no trial is made for this long, which also limits how often a failing one runs. */
const PAUSE_MS = 2_000;

/** A small write can fit in files that exist already. This one needs a megabyte of new space, and a commit in the log. */
const TRIAL_WRITE = "create temporary table escbus_trial on commit drop as select generate_series(1, 30000)";

/** Tells whether the database takes writes. It writes only after a failure, so that checks leave an idle database idle. */
export class WriteCheck {
  readonly #run: (text: string) => Promise<unknown>;
  #inDoubt = false;
  #pausedUntil = 0;
  #trial: Promise<boolean> | undefined;

  /** `run` must report its own failures to `noteFailure`. */
  constructor(run: (text: string) => Promise<unknown>) {
    this.#run = run;
  }

  noteFailure(error: unknown): void {
    if (!(error instanceof DatabaseUnavailable)) return;
    this.#inDoubt = true;
    if (STORAGE_FAULT.test(sqlState(error) ?? "")) this.#pausedUntil = performance.now() + PAUSE_MS;
  }

  async passes(): Promise<boolean> {
    if (performance.now() < this.#pausedUntil) return false;
    if (this.#inDoubt) this.#trial ??= this.#try();
    return this.#trial ?? true;
  }

  async #try(): Promise<boolean> {
    this.#inDoubt = false;
    try {
      await this.#run(TRIAL_WRITE);
      return true;
    } catch (error) {
      // A user who may not make temporary tables must not stay unready for ever.
      return !(error instanceof DatabaseUnavailable);
    } finally {
      this.#trial = undefined;
    }
  }
}
