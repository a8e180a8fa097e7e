import type { Client, Details } from "../client.js";
import type { ClientOptions } from "../http.js";
import type { HostName } from "./hosts.js";
import type { Notes } from "./notes.js";
import type { HookInput } from "./protocol.js";

export interface HookSettings extends ClientOptions {
  /** When to stop waiting for a person, on the clock of `performance.now()`. */
  waitUntil: number;
  notesFolder?: string;
  /** By default Claude Code. */
  host?: HostName;
  hostKey?: string;
  keepPrompts?: boolean;
  runWhenBusIsDown?: boolean;
  details?(input: HookInput): Details | Promise<Details>;
  /** Aborts when the host no longer wants an answer. */
  interrupt?: AbortSignal;
}

/** What the handler of each hook event works with. */
export interface HookContext extends Omit<HookSettings, keyof ClientOptions | "notesFolder"> {
  client: Client;
  notes: Notes;
  run: string;
  /** Aborts when the hook is interrupted or runs out of time. */
  signal: AbortSignal;
}
