/** After this much work, the event loop gets a turn to serve sockets and timers. */
const SLICE_MS = 10;

/** Each caller has a queue of jobs. Callers are served in the map's order, and move to its end after each job. */
const queues = new Map<string, (() => void)[]>();
/** A caller whose job outlasted a slice pauses until this time, which is as long again as the job took. */
const pausedUntil = new Map<string, number>();
let lastCaller: string | undefined;
let spentMs = 0;
let running = false;
let sliceIsEnding = false;

/** A request needs several turns of the event loop, and without the pause it would wait for a slow job in each. */
function pauseAfterSlowJob(caller: string, tookMs: number): void {
  const until = performance.now() + tookMs;
  pausedUntil.set(caller, until);
  setTimeout(() => {
    if (pausedUntil.get(caller) === until) pausedUntil.delete(caller);
    runJobs();
  }, tookMs);
}

/** A caller that has the process to itself need not pause. */
function nextCaller(): string | undefined {
  for (const caller of queues.keys()) if (caller === lastCaller || !pausedUntil.has(caller)) return caller;
  return undefined;
}

function runNextJob(caller: string): void {
  const jobs = queues.get(caller) ?? [];
  const began = performance.now();
  jobs.shift()?.();
  const tookMs = performance.now() - began;
  queues.delete(caller);
  if (jobs.length > 0) queues.set(caller, jobs);
  lastCaller = caller;
  spentMs += tookMs;
  if (tookMs > SLICE_MS) pauseAfterSlowJob(caller, tookMs);
}

function runJobs(): void {
  if (running) return;
  running = true;
  for (let caller = nextCaller(); caller !== undefined && spentMs < SLICE_MS; caller = nextCaller()) runNextJob(caller);
  running = false;
  if (spentMs === 0 || sliceIsEnding) return;
  sliceIsEnding = true;
  setImmediate(() => {
    sliceIsEnding = false;
    spentMs = 0;
    runJobs();
  });
}

/**
 * Runs synchronous work whose cost a caller chooses, such as parsing or judging its input. Callers take turns, one job
 * each, so a caller that floods lengthens only its own queue. One caller's jobs run in order. The state is the module's
 * because all services of a process share one event loop.
 */
export function fairly<Result>(caller: string, work: () => Result): Promise<Result> {
  return new Promise((resolve, reject) => {
    const jobs = queues.get(caller) ?? [];
    jobs.push(() => {
      try {
        resolve(work());
      } catch (error) {
        reject(error);
      }
    });
    queues.set(caller, jobs);
    runJobs();
  });
}
