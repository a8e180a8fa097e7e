import pg from "pg";
import type { Logger } from "pino";
import type { Database } from "./database.js";
import { openSession, type Session } from "./postgres-session.js";

const RECONNECT_MS = 500;

type OnPayload = Parameters<Database["listen"]>[1];

/** Listens on a connection of its own, which is made when first needed and again whenever it is lost. */
export class Listener {
  readonly #subscribers: { channel: string; onPayload: OnPayload }[] = [];
  #session: Promise<Session | undefined> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;
  readonly #url: string;
  readonly #log: Logger;

  constructor(url: string, log: Logger) {
    this.#url = url;
    this.#log = log;
  }

  async listen(channel: string, onPayload: OnPayload): Promise<void> {
    this.#subscribers.push({ channel, onPayload });
    this.#session ??= this.#connect();
    await this.#subscribe([channel]);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await (await this.#session)?.close();
  }

  async #connect(): Promise<Session | undefined> {
    try {
      const session = await openSession(this.#url, () => {
        this.#log.warn("The connection that listens for notifications was lost");
        this.#reconnectLater();
      });
      session.client.on("notification", ({ channel, payload = "" }) => this.#deliver(payload, channel));
      return session;
    } catch {
      this.#reconnectLater();
      return undefined;
    }
  }

  /** After a failure the session ends, and the next one listens to every channel. */
  async #subscribe(channels: string[]): Promise<boolean> {
    const session = await this.#session;
    if (!session) return false;
    try {
      await session.connection.ask(channels.map((channel) => `listen ${pg.escapeIdentifier(channel)}`).join(";"));
      return true;
    } catch {
      session.client.connection.stream.destroy();
      return false;
    }
  }

  #reconnectLater(): void {
    if (this.#closed) return;
    this.#retry = setTimeout(async () => {
      this.#session = this.#connect();
      if (await this.#subscribe(this.#subscribers.map(({ channel }) => channel))) this.#deliver(null);
    }, RECONNECT_MS);
  }

  #deliver(payload: string | null, onlyChannel?: string): void {
    for (const { channel, onPayload } of this.#subscribers) {
      try {
        if (onlyChannel === undefined || channel === onlyChannel) onPayload(payload);
      } catch (error) {
        this.#log.error({ err: error, channel }, "A notification could not be handled");
      }
    }
  }
}
