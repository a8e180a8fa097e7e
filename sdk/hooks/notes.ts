import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

interface Kinds {
  /** By proposal id: an escalation whose result the model has not been told. */
  waiting: { id: string; digest: string; call: string };
  /** By tool use id: a call that was let through, and has no outcome yet. */
  running: { grantId: string; reviewed: boolean; proposal?: string; turn?: string };
  /** By tool use id: how a prompt begins that the model wrote. */
  prompt: { beginning: string };
  /** The session has had its first prompt. */
  begun: object;
}
export type Waiting = Kinds["waiting"];

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

export function defaultNotesFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "escbus", "claude-code");
}

/**
 * State that one hook process leaves for a later one. Each note is a file, since hooks run in parallel. No grant
 * depends on a note, so one that can't be read is ignored.
 */
export class Notes {
  readonly #root: string;
  readonly #folder: string;

  constructor(root: string, session: string) {
    this.#root = root;
    this.#folder = join(root, `session-${encodeURIComponent(session)}`);
  }

  /** Saves a note, and returns the error's message if it could not. */
  put<Kind extends keyof Kinds>(kind: Kind, id: string, note: Kinds[Kind]): string | undefined {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.#path(kind, id), JSON.stringify(note));
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** Reads and removes a note. If several processes try at once, only one gets it. */
  take<Kind extends keyof Kinds>(kind: Kind, id: string): Kinds[Kind] | undefined {
    return ignoringErrors(() => {
      const note = JSON.parse(readFileSync(this.#path(kind, id), "utf8"));
      unlinkSync(this.#path(kind, id));
      return note;
    });
  }

  ids(kind: keyof Kinds): string[] {
    return (ignoringErrors(() => readdirSync(this.#folder)) ?? [])
      .filter((name) => name.startsWith(`${kind}-`))
      .map((name) => decodeURIComponent(name.slice(kind.length + 1)));
  }

  all<Kind extends keyof Kinds>(kind: Kind): Kinds[Kind][] {
    const read = (id: string): Kinds[Kind] => JSON.parse(readFileSync(this.#path(kind, id), "utf8"));
    return this.ids(kind).flatMap((id) => ignoringErrors(() => [read(id)]) ?? []);
  }

  waiting(): Waiting[] {
    return this.all("waiting");
  }

  dropOldSessions(): void {
    ignoringErrors(() => {
      for (const name of readdirSync(this.#root).filter((each) => each.startsWith("session-"))) {
        const folder = join(this.#root, name);
        if (statSync(folder).mtimeMs < Date.now() - KEPT_MS) rmSync(folder, { recursive: true });
      }
    });
  }

  #path(kind: keyof Kinds, id: string): string {
    return join(this.#folder, `${kind}-${encodeURIComponent(id)}`);
  }
}

function ignoringErrors<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
