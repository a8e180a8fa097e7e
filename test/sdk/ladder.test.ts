import { expect, it, vi } from "vitest";
import { ladder, NeedsPerson } from "../../sdk/index.js";
import { useBank } from "./bank.js";

const bank = useBank();
const never = () => new Promise(() => {});
const rung = (worker, work, more) => ({ worker, tier: "local", work: vi.fn(work), ...more });

function worker(rungs, options) {
  const agent = bank.agent("worker");
  const climb = ladder({ rungs, verify: (output) => output === "good", client: agent.client, run: "r1", ...options });
  const analytics = async (path) => (await bank.bus.as("operator:ops").get(`/v1/analytics/${path}`)).body;
  return {
    ...{ ...agent, climb },
    view: () => analytics(`runs/${agent.name}/r1`),
    summary: () => analytics(`summary?agent=${agent.name}`),
  };
}

it("steps past a stalled worker, and asks nobody", async () => {
  const { climb, view, summary, name } = worker([rung("small", never, { stallMs: 20 }), rung("big", () => "good")]);
  expect(await climb("u1", "text")).toEqual({
    ...{ ok: true, status: "finished", output: "good", worker: "big" },
    setbacks: [{ worker: "small", reason: "stall: It made no progress for 20 ms." }],
  });
  const units = [{ unit: "u1", worker: "big", routing_tier: "local", steps: 1 }];
  await expect.poll(view).toEqual({ agent: name, run: "r1", level: "L1", escalated: false, units });
  await expect.poll(summary).toMatchObject({ proposals: 0, escalated: 0, worker_steps: 1 });
});

it("steps on a time-out, an error and a failed check, and tells the next worker why", async () => {
  const last = rung("d", () => "good");
  const throws = () => Promise.reject(new Error("out of memory"));
  await worker([rung("a", never, { timeoutMs: 20 }), rung("b", throws), rung("c", () => "bad"), last]).climb("u1");
  expect(last.work.mock.calls[0][1].setbacks.map(({ reason }) => reason)).toEqual([
    "time-out: It timed out after 20 ms.",
    "error: out of memory",
    "failed check",
  ]);
});

it("asks a person when the budget is spent, stops every unit until then, and goes on with their guidance", async () => {
  const small = rung("small", (_, { guidance }) => guidance ?? "bad");
  const { climb, waiting, view } = worker([small, rung("big", () => "bad")], { budget: { attempts: 2 } });
  const first = climb("u1");
  const [question] = await waiting();
  const second = climb("u2");
  await expect.poll(view).toMatchObject({ escalated: true });
  expect(question.verdict.reasons.map(({ code }) => code)).toContain("budget_exhausted");
  expect(small.work).toHaveBeenCalledOnce();
  await bank.vote(question, "answer", { option: "retry", comment: "good" });
  expect([(await first).worker, (await second).worker]).toEqual(["small", "small"]);
});

it.each(["ambiguity", "architecture_change", "security_flag"])(
  "asks at once on %s, and obeys a stop",
  async (trigger) => {
    const big = rung("big", () => "good");
    const { climb, waiting } = worker([rung("small", () => Promise.reject(new NeedsPerson(trigger, "Look."))), big]);
    const climbing = climb("u1");
    const [question] = await waiting();
    expect(question.verdict.reasons.map(({ code }) => code)).toContain(trigger);
    await bank.vote(question, "answer", { option: "stop" });
    expect([(await climbing).status, (await climb("u2")).status]).toEqual(["stopped", "stopped"]);
    expect(big.work).not.toHaveBeenCalled();
  },
);

it("still waits for its question after a restart", async () => {
  const killed = new AbortController();
  const { climb, waiting, client } = worker([rung("small", () => "bad")], { signal: killed.signal });
  const climbing = climb("u1");
  const [question] = await waiting();
  killed.abort();
  await expect(climbing).rejects.toThrow("aborted");
  const [small, wait] = [rung("small", () => "good"), vi.spyOn(client, "wait")];
  const again = ladder({ rungs: [small], verify: () => true, client, run: "r1" })("u1");
  await expect.poll(() => wait.mock.calls.length).toBe(1);
  await bank.vote(question, "answer", { option: "stop" });
  expect((await again).status).toBe("stopped");
  expect(small.work).not.toHaveBeenCalled();
});

it("uses the cloud when all three conditions hold, and that is counted apart", async () => {
  const cloud = rung("big", () => "good", { tier: "cloud" });
  const { climb, summary } = worker([rung("splitter", () => "bad", { decomposes: true }), cloud]);
  expect((await climb("u1", "text", { value: "must_have" })).worker).toBe("big");
  await expect.poll(summary).toMatchObject({ cloud_requests: 1, escalated: 0, worker_steps: 1 });
});

it.each([
  ["it is no must-have", { indivisible: true }],
  ["it could still be split", { value: "must_have" }],
  ["no local worker has tried", { value: "must_have", indivisible: true, tier: "cloud" }],
])("keeps a unit from the cloud when %s", async (_, options) => {
  const cloud = rung("big", () => "good", { tier: "cloud" });
  const { climb, waiting } = worker([rung("small", () => "bad"), cloud]);
  const climbing = climb("u1", "text", options);
  await bank.vote((await waiting())[0], "answer", { option: "skip" });
  expect((await climbing).status).toBe("skipped");
  expect(cloud.work).not.toHaveBeenCalled();
});
