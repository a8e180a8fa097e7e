import { Fleet, WORKLOADS } from "./fleet.js";
import { CLIENTS, measure, repeat, warmUp } from "./load.js";
import { type Figures, provision, type Stack, serve, usageOf } from "./stack.js";

const USUAL = { proposals: 100_000, pending: 10_000, agents: 1000 };
const WINDOW_FILL = 100_000;
const WAITING_AGENTS = 5000;

/** The store is filled through the running bus. Each size is measured by a new process. */
export async function growth(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  const fleet = new Fleet(bus.url);
  const figures: Figures = {};
  for (const times of [1, 10]) {
    fleet.growTo(USUAL.agents * times);
    await repeat(USUAL.pending * times - fleet.pending, (client) => fleet.propose(client, "escalated"));
    await repeat(USUAL.proposals * times - fleet.proposals, fleet.verdict);
    await fleet.settle();
    await bus.kill();
    await bus.restart();
    const found: Figures = {};
    for (const workload of WORKLOADS) {
      await warmUp(fleet[workload], stack.seconds);
      await fleet.settle();
      found[`${workload}s a second`] = (
        await measure(fleet[workload], { clients: CLIENTS, seconds: stack.seconds * 2 })
      ).perSecond;
      await fleet.settle();
    }
    found["peak memory of the bus, MB"] = usageOf(bus).peakMb;
    for (const [name, value] of Object.entries(found)) figures[`Store of ${times} times the usual: ${name}`] = value;
  }
  await fleet.caller.close();
  await bus.kill();
  return figures;
}

/** Measures one agent while its limit's window of a day fills. */
export async function fillingWindow(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  const fleet = new Fleet(bus.url, 1, "limited");
  const pace = { clients: CLIENTS, seconds: stack.seconds };
  await warmUp(fleet.verdict, stack.seconds);
  const early = await measure(fleet.verdict, pace);
  await repeat(WINDOW_FILL, fleet.verdict);
  await fleet.settle();
  const late = await measure(fleet.verdict, pace);
  await fleet.caller.close();
  await bus.kill();
  return {
    "Verdicts a second under a sliding limit, early": early.perSecond,
    "The same, 100,000 reservations later": late.perSecond,
  };
}

/** Each agent holds a request open for its decision, while others go on proposing. Then all are approved. */
export async function waiting(stack: Stack): Promise<Figures> {
  const bus = await serve(stack, await provision(stack));
  const fleet = new Fleet(bus.url, WAITING_AGENTS);
  const asked: Awaited<ReturnType<Fleet["propose"]>>[] = [];
  await repeat(WAITING_AGENTS, async (client) => asked.push(await fleet.propose(client, "escalated")));
  await fleet.settle();
  const decisions = Promise.all(asked.map(({ agent, state }) => fleet.decision(agent, state)));
  const pace = { clients: CLIENTS, seconds: stack.seconds };
  await warmUp(fleet.verdict, stack.seconds);
  const { perSecond } = await measure(fleet.verdict, pace);
  const { residentMb } = usageOf(bus);
  const began = performance.now();
  await Promise.all([decisions, repeat(WAITING_AGENTS, () => fleet.approve((asked.pop() as (typeof asked)[0]).state))]);
  const seconds = (performance.now() - began) / 1000;
  await fleet.caller.close();
  await bus.kill();
  return {
    "With 5,000 agents waiting: verdicts a second": perSecond,
    "With 5,000 agents waiting: memory, MB": residentMb,
    "To approve and answer all 5,000, s": seconds,
  };
}
