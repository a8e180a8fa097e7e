import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createLog } from "../../../platform/telemetry/log.js";
import { type KeyRole, SERVICE_NAMES } from "../../../schemas/roles.js";
import { startServices } from "../../../services/main.js";
import { Connection } from "../../connection.js";

export interface Stage {
  as(role: KeyRole, name: string): Connection;
  stop(): Promise<void>;
}

/** The real services in a temporary folder. They see none of the user's settings, so they can't reach a real database or person. */
export async function openStage(): Promise<Stage> {
  const dataFolder = await mkdtemp(join(tmpdir(), "escbus-demo-"));
  const remove = (): Promise<void> => rm(dataFolder, { recursive: true, force: true, maxRetries: 3 });
  const configPath = createRequire(import.meta.url).resolve("#root/cli/templates/demo.yaml");
  const options = { configPath, dataFolder, host: "127.0.0.1", port: 0, env: {}, log: await createLog({}, "error") };
  const starting = startServices(SERVICE_NAMES, options);
  const stop = (): Promise<void> =>
    starting
      .then(
        (runtime) => runtime.stop(),
        () => {},
      )
      .finally(remove);
  process.once("SIGINT", () => stop().finally(() => process.exit(130)));
  const { url, keys } = await starting.catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  return { as: (role, name) => new Connection(url, keys.issue({ role, name })), stop };
}
