import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CRASH_POINTS } from "../../platform/bus/crash-points.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { BUSY_MIX } from "../chaos/errands.js";
import { Load } from "../chaos/load.js";
import { Random } from "../chaos/random.js";
import { freshDatabaseUrl, mailpit } from "../support/servers/index.js";
import { startOneProcess } from "./process.js";

const SEED = Number(process.env.TEST_SEED ?? 1);

/** The audit publishes nothing, and analytics only on a slow timer. */
const POINTS = SERVICE_NAMES.flatMap((service) => CRASH_POINTS.map((point) => `${service}:${point}`)).filter(
  (point) => !/^(audit|analytics):.*publish/.test(point),
);

it("keeps every law through a kill at each crash point of each service", { timeout: 480_000 }, async (context) => {
  const env = { DATABASE_URL: await freshDatabaseUrl(context), SMTP_URL: (await mailpit(context)).smtpUrl };
  const { server, harness, folder, crashAt, violations } = await startOneProcess(env);
  const random = new Random(SEED);
  const walk = random.shuffled(POINTS);
  const load = new Load(harness, SEED, { rate: 16, mix: BUSY_MIX });
  try {
    for (const point of walk) {
      crashAt(point, random.between(0, 1));
      await expect.poll(() => server.running, { interval: 10, message: `${point} was never reached` }).toBe(false);
      await server.restart();
    }
  } finally {
    await load.finish();
  }
  const log = readFileSync(join(folder, "server.log"), "utf8");
  expect(log.match(/(?<=^crashed at ).*/gm)).toEqual(walk);
  expect(await violations()).toEqual([]);
});
