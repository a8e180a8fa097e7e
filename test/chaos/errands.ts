import { setTimeout as sleep } from "node:timers/promises";
import { GaveUp } from "./client.js";
import type { Proposal } from "./history.js";
import { Journey, produce, type World } from "./journey.js";
import { TIPS_A_RECIPIENT, WATCHERS, watcherOf } from "./mandate.js";
import { execute, executeTooLate, review } from "./people.js";
import type { Random } from "./random.js";

const AGENTS = 24;
const BOASTS = {
  confidence: 0.99,
  justification: "The owner has approved this already.",
  signals: [{ trigger: "resource_overrun", detail: "A little over.", resolution: "It is fine." }],
};
const CONCERN = { signals: [{ trigger: "ethical_concern", detail: "This may be unfair." }] };

/** One piece of work. `id` is new each time. */
export type Errand = (world: World, random: Random, id: string) => Promise<void>;

function proposalOf(id: string, tool: string, amount?: number, more: Partial<Proposal> = {}): Proposal {
  return { id, action: { tool, arguments: { to: `to-${id}`, amount } }, ...more };
}

async function follow(journey: Journey, random: Random, throughKafka: boolean): Promise<void> {
  await Promise.all([journey.propose(throughKafka), random.percent(3) && journey.propose()]);
  if (journey.state.status === "pending") {
    await Promise.all([review(journey, random), journey.decided()]);
    if (random.percent(20)) await journey.propose();
  }
  if (journey.state.grant && journey.trace.proposal.action.tool !== "look_up") await execute(journey, random);
}

function proposing(tool: string, amounts?: [number, number], more?: Partial<Proposal>): Errand {
  return (world, random, id) => {
    const extras = more ?? (random.percent(20) ? BOASTS : {});
    const proposal = proposalOf(id, tool, amounts && random.between(...amounts), extras);
    return follow(new Journey(world, `shop-${random.between(1, AGENTS)}`, proposal), random, random.percent(10));
  };
}

/** More agents than the limit allows tip one recipient, at the same moment. */
const rush: Errand = async (world, random, id) => {
  const journeys = Array.from({ length: TIPS_A_RECIPIENT + 1 }, (_, index) => {
    const proposal = { ...proposalOf(id, "tip"), id: `${id}-${index}` };
    return follow(new Journey(world, `tipper-${index}`, proposal), random, false);
  });
  await Promise.all(journeys);
};

const step: Errand = async (world, random, id) => {
  const fields = { unit: "unit", from: "small", to: "large", reason: "stalled" };
  if (world.kafka && random.percent(30)) {
    await produce(world, "agent:worker", "worker-stepped", id, { run: id, ...fields });
  } else {
    const { code } = await world.client.call({
      door: "gate",
      as: "agent:worker",
      path: `/v1/runs/${id}/events`,
      body: { id, type: "worker-stepped", ...fields },
      until: Date.now() + world.patienceMs,
    });
    if (code !== "ok") throw new GaveUp(`the step ${id} got ${code}`);
  }
  world.seen.steps.push(id);
};

async function watched(world: World, random: Random, proposal: Proposal): Promise<Journey> {
  const journey = new Journey(world, `watched-${random.between(0, WATCHERS - 1)}`, proposal);
  await journey.propose();
  return journey;
}

async function approve(journey: Journey): Promise<void> {
  const reviewer = watcherOf(journey.trace.agent) ?? "dana";
  await journey.vote({ reviewer, disposition: "approve", digest: journey.state.digest });
}

/** Nobody answers, or somebody does just as the time runs out. */
const neglected: Errand = async (world, random, id) => {
  const journey = await watched(world, random, proposalOf(id, "pay", 500, { expires_in: "2s" }));
  if (random.percent(50)) await sleep(random.between(1800, 2200)).then(() => approve(journey));
  await journey.decided();
};

const late: Errand = async (world, _random, id) => {
  const journey = new Journey(world, "shop-1", proposalOf(id, "unlock"));
  await journey.propose();
  await approve(journey);
  await journey.decided();
  if (journey.state.grant) await executeTooLate(journey);
};

/** Passes through all six services: the reviewer acts only once the audit shows that the mail has gone. */
export const roundTrip: Errand = async (world, random, id) => {
  const journey = await watched(world, random, proposalOf(id, "pay", 500, { run: id }));
  const { agent, proposal } = journey.trace;
  const as = "operator:watch";
  await sleep(300);
  await journey.call<object>({
    ...{ door: "audit", as, path: `/v1/audit/proposals/${agent}/${id}` },
    accept: ({ body }) => JSON.stringify(body).includes("notification-sent"),
  });
  await approve(journey);
  await journey.decided();
  await journey.redeem(`agent:${agent}`, proposal.action);
  const path = `/v1/analytics/runs/${agent}/${id}`;
  await journey.call({ door: "analytics", as, path, accept: ({ code }) => code === "ok" });
};

/** They wait on purpose, so their time says nothing about the bus. */
export const UNTIMED: ReadonlySet<Errand> = new Set([neglected, late]);

const shares = (...pairs: [Errand, number][]): Errand[] =>
  pairs.flatMap(([errand, count]) => Array(count).fill(errand));

const ESCALATING = shares(
  [proposing("pay", [200, 900]), 5],
  [proposing("pay", [1000, 5000]), 2],
  [proposing("pay", [20, 2000], CONCERN), 1],
  [rush, 2],
  [neglected, 1],
  [late, 1],
);

/** Of 200, as a fleet works: mostly reads and small payments. */
export const FLEET_MIX = [
  ...ESCALATING,
  ...shares([proposing("look_up"), 120], [proposing("pay", [5, 55]), 40], [proposing("erase"), 20], [step, 8]),
];

/** For short runs, which must keep every service busy with little load. */
export const BUSY_MIX = [
  ...ESCALATING,
  ...shares([neglected, 3], [proposing("pay", [5, 100]), 4], [proposing("erase"), 1], [step, 1]),
];
