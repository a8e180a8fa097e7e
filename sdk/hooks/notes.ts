import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

interface Kinds {
  /** By proposal id: an escalation whose ending the model has not heard. */
  waiting: { id: string; digest: string; call: string };
  /** By tool use id: a call that was let through, and has no outcome yet. */
  running: { grantId: string; reviewed: boolean };
}
export type Waiting = Kinds["waiting"];

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

export function defaultNotesFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "escbus", "claude-code");
}

/**
 * What one hook process leaves for a later one: a file each, since hooks run side by side. No permission rests on a
 * note, so one that can't be read is as good as none.
 */
export class Notes {
  readonly #root: string;
  readonly #folder: string;

  constructor(root: string, session: string) {
    this.#root = root;
    this.#folder = join(root, `session-${encodeURIComponent(session)}`);
  }

  /** Gives the cause, if the note could not be kept. */
  put<Kind extends keyof Kinds>(kind: Kind, id: string, note: Kinds[Kind]): string | undefined {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.#path(kind, id), JSON.stringify(note));
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** Of several processes that ask, one gets it. */
  take<Kind extends keyof Kinds>(kind: Kind, id: string): Kinds[Kind] | undefined {
    return orNothing(() => {
      const note = JSON.parse(readFileSync(this.#path(kind, id), "utf8"));
      unlinkSync(this.#path(kind, id));
      return note;
    });
  }

  waiting(): Waiting[] {
    return (orNothing(() => readdirSync(this.#folder)) ?? [])
      .filter((name) => name.startsWith("waiting-"))
      .flatMap((name) => orNothing(() => JSON.parse(readFileSync(join(this.#folder, name), "utf8"))) ?? []);
  }

  dropOldSessions(): void {
    orNothing(() => {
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

function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
