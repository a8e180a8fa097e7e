import type { Id, Message } from "./messages.js";

const INTERVAL_MS = 2000;

/** Progress notifications for a call that waits, since clients give up on a silent one. */
export class Heartbeat {
  /** Progress must only rise, so whatever the server reports afterwards is raised by this much. */
  beats = 0;
  #timer?: NodeJS.Timeout;
  readonly #send: (notification: Message & { method: string }) => void;

  constructor(
    readonly token: Id | undefined,
    send: (notification: Message & { method: string }) => void,
  ) {
    this.#send = send;
  }

  start(url: string | undefined): void {
    this.stop();
    if (this.token === undefined) return;
    const beat = (): void => {
      const params = { progressToken: this.token, progress: this.beats++, message: `Waiting for a decision at ${url}` };
      this.#send({ jsonrpc: "2.0", method: "notifications/progress", params });
    };
    beat();
    this.#timer = setInterval(beat, INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
