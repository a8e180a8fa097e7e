import { randomUUID } from "node:crypto";

const ARGUMENT_BYTES = 400;

export interface Payment {
  id: string;
  action: { tool: string; arguments: { recipient: string; amount: number; subject: string } };
}

/** The mandate permits up to 100. */
export const AMOUNTS = { permitted: 25, escalated: 500 };

/** Makes a new payment to a new recipient, whose arguments are 400 bytes of JSON. */
export function payment(amount: number): Payment {
  const id = randomUUID();
  const bare = { recipient: `account-${id}`, amount, subject: "" };
  const subject = "Invoice. ".repeat(50).slice(0, ARGUMENT_BYTES - JSON.stringify(bare).length);
  return { id, action: { tool: "send_money", arguments: { ...bare, subject } } };
}

/** Stands for the action, and proves that each ran once. */
export class RunCounter {
  readonly #runs = new Map<string, number>();

  run(id: string): void {
    this.#runs.set(id, (this.#runs.get(id) ?? 0) + 1);
  }

  confirm(id: string): void {
    const runs = this.#runs.get(id) ?? 0;
    if (runs !== 1) throw new Error(`The action ${id} ran ${runs} times.`);
  }
}
