import { quantile } from "simple-statistics";

export interface Pace {
  clients: number;
  seconds: number;
}

export interface Speed {
  perSecond: number;
  medianMs: number;
  p99Ms: number;
}

/** Does one piece of work from start to end. It rejects if any answer is wrong. */
export type Work = (client: number) => Promise<unknown>;

export const CLIENTS = 64;

/** A closed loop: each client starts its next piece of work when its last has ended. */
export async function measure(work: Work, { clients, seconds }: Pace): Promise<Speed> {
  const waits: number[] = [];
  const began = performance.now();
  async function loop(client: number): Promise<void> {
    for (let at = began; at < began + seconds * 1000; ) {
      await work(client);
      const now = performance.now();
      waits.push(now - at);
      at = now;
    }
  }
  await Promise.all(Array.from({ length: clients }, (_, client) => loop(client)));
  const perSecond = (waits.length * 1000) / (performance.now() - began);
  return { perSecond, medianMs: quantile(waits, 0.5), p99Ms: quantile(waits, 0.99) };
}

/** Does the work this many times, as fast as many clients can. */
export async function repeat(times: number, work: Work): Promise<void> {
  let begun = 0;
  async function loop(client: number): Promise<void> {
    while (begun++ < times) await work(client);
  }
  await Promise.all(Array.from({ length: CLIENTS * 4 }, (_, client) => loop(client)));
}

/** Runs the load for twice as long as it will be measured: Node and the broker take that long to finish compiling. */
export async function warmUp(work: Work, seconds: number): Promise<void> {
  await measure(work, { clients: CLIENTS, seconds: seconds * 2 });
}

/** Measures many clients' throughput and a lone client's wait, after a warm-up. `settle` runs each time that the load stops. */
export async function throughputThenLatency(
  work: Work,
  seconds: number,
  settle?: () => Promise<number>,
): Promise<Speed & { behindS?: number }> {
  await warmUp(work, seconds);
  await settle?.();
  const { perSecond } = await measure(work, { clients: CLIENTS, seconds });
  const behindS = await settle?.();
  const alone = await measure(work, { clients: 1, seconds: seconds / 2 });
  await settle?.();
  return { ...alone, perSecond, behindS };
}

/** Measures the calls a second of a function that needs no waiting. It must return true. */
export function callsPerSecond(call: () => boolean, seconds: number): number {
  function spin(ms: number): number {
    const began = performance.now();
    let calls = 0;
    for (; performance.now() - began < ms; calls += 100) {
      for (let n = 0; n < 100; n += 1) if (!call()) throw new Error("An evaluation gave the wrong answer.");
    }
    return (calls * 1000) / (performance.now() - began);
  }
  spin(seconds * 500);
  return spin(seconds * 1000);
}
