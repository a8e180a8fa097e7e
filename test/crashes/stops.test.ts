import { expect, it } from "vitest";
import { Random } from "../chaos/random.js";
import { standing } from "../chaos/standing-errand.js";
import { coveredCalls } from "../chaos/standing-law.js";
import { stopping } from "../chaos/stop-errand.js";
import { freshDatabaseUrl } from "../support/servers/index.js";
import { startOneProcess } from "./process.js";

it("holds standing approvals and stops through a kill", { timeout: 180_000 }, async (context) => {
  const { server, harness, violations } = await startOneProcess({ DATABASE_URL: await freshDatabaseUrl(context) });
  const { seen } = harness;
  const errands = Array.from({ length: 20 }, (_, index) =>
    (index % 5 === 0 ? stopping : standing)(harness, new Random(index), `e${index}`),
  );
  const kill = expect
    .poll(() => coveredCalls(seen.traces).length, { interval: 5, timeout: 60_000 })
    .toBeGreaterThan(0)
    .then(() => server.restart());
  await Promise.all([...errands, kill]);
  expect(await violations()).toEqual([]);
  expect(coveredCalls(seen.traces).length).toBeGreaterThan(16);
  expect(seen.stops.length).toBeGreaterThanOrEqual(4);
});
