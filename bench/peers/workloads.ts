import { AMOUNTS, type Payment, payment, RunCounter } from "../actions.js";
import { throughputThenLatency } from "../load.js";

export const runCounter = new RunCounter();

export function needsApproval({ action }: Payment): boolean {
  return action.arguments.amount > 100;
}

/** Prints a peer's figures as JSON. The first argument is the number of seconds. */
export async function report(peer: Record<"call" | "approval", (asked: Payment) => Promise<void>>): Promise<void> {
  const speed = (act: (asked: Payment) => Promise<void>, amount: number): Promise<object> =>
    throughputThenLatency(async () => {
      const asked = payment(amount);
      await act(asked);
      runCounter.confirm(asked.id);
    }, Number(process.argv[2]));
  const call = await speed(peer.call, AMOUNTS.permitted);
  console.log(JSON.stringify({ call, approval: await speed(peer.approval, AMOUNTS.escalated) }));
}
